// SPDX-License-Identifier: BSD-2-Clause
/*
 * Makes the calls that its arguments name, and prints a line for each. It is
 * linked with and without the layer, and the tests hold the two side by side.
 *
 *	socket-probe 's=socket 1' 'bind s 7' 'listen s' 'c=accept s' 'recv c 9'
 *
 * A letter stands for a descriptor, and a number that is left out is 0.
 */
#include "probe.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

#define OPERANDS 4

char data[1 << 16];
struct sockaddr_in peer;

static int descriptors['z' + 1];

static struct sockaddr *address(uint32_t host, uint16_t port)
{
	static struct sockaddr_in made = { .sin_family = AF_INET };

	made.sin_addr.s_addr = htonl(host);
	made.sin_port = htons(port);
	return (struct sockaddr *)&made;
}

static long show_name(typeof(getsockname) get, int fd)
{
	struct sockaddr_in name;

	if (get(fd, (struct sockaddr *)&name, &(socklen_t){ sizeof(name) }))
		return -1;
	printf("%s ", inet_ntoa(name.sin_addr));
	return ntohs(name.sin_port);
}

/* Into three vectors, one of them empty. */
static long receive(int fd, size_t size, int flags)
{
	struct iovec vectors[] = { { data, size / 2 },
				   { NULL, 0 },
				   { data + size / 2, size - size / 2 } };
	struct msghdr message = { .msg_name = &peer,
				  .msg_namelen = sizeof(peer),
				  .msg_iov = vectors,
				  .msg_iovlen = 3 };
	long result;

	memset(data, 0, size + 1);
	result = recvmsg(fd, &message, flags);
	if (result > 0)
		printf("%s %#x ", data, message.msg_flags);
	return result;
}

/* Writes until there is no room, and counts that as success. */
static long fill(int fd)
{
	while (send(fd, data, sizeof(data), MSG_DONTWAIT) > 0)
		;
	return errno == EAGAIN ? 0 : -1;
}

/* Sends datagrams that begin with their numbers to port 5000, until one fails. */
static long burst(int fd, uint32_t host, uint32_t count, size_t size)
{
	for (uint32_t number = 0; number < count; number++) {
		memcpy(data, &number, sizeof(number));
		if (sendto(fd, data, size, 0, address(host, 5000),
			   sizeof(peer)) < 0) {
			printf("%u ", number);
			return -1;
		}
	}
	return count;
}

static long get_option(int fd, int level, int name)
{
	int value;

	return getsockopt(fd, level, name, &value, &(socklen_t){ sizeof(value) }) ?:
		       value;
}

static long change_group(int fd, int option, uint32_t group)
{
	struct ip_mreq request = { { htonl(group) },
				   { inet_addr("10.0.2.15") } };

	return setsockopt(fd, IPPROTO_IP, option, &request, sizeof(request));
}

static long unread(int fd)
{
	int size;

	return ioctl(fd, FIONREAD, &size) ?: size;
}

static long poll_two(int first, int second, short events, int milliseconds)
{
	struct pollfd entries[] = { { first, events, 0 },
				    { second, events, 0 } };
	int count = poll(entries, 2, milliseconds);

	printf("%#x %#x ", entries[0].revents, entries[1].revents);
	return count;
}

static long poll_one(int fd, short events, int milliseconds)
{
	struct pollfd entry = { fd, events, 0 };

	return poll(&entry, 1, milliseconds) < 0 ? -1 : entry.revents;
}

/* Prints the events in the order of their descriptors' letters. */
static long wait_for_events(int set, int milliseconds)
{
	struct epoll_event events[8];
	int count = epoll_wait(set, events, 8, milliseconds);

	for (int letter = 'a'; letter <= 'z'; letter++)
		for (int i = 0; i < count; i++)
			if (events[i].data.fd == descriptors[letter])
				printf("%c:%#x ", letter, events[i].events);
	return count;
}

static long watch_by_pointer(int set, int fd)
{
	struct epoll_event event = { EPOLLIN, { .ptr = strdup("followed") } };

	return epoll_ctl(set, EPOLL_CTL_ADD, fd, &event);
}

static long follow_pointers(int set)
{
	struct epoll_event events[2];
	int count;

	/* The layer hears of the kernel's descriptors a little later. */
	while ((count = epoll_wait(set, events, 2, -1)) == 1)
		;
	for (int i = 0; i < count; i++)
		printf("%s ", (char *)events[i].data.ptr);
	return count;
}

static long call(const char *name, long a, long b, long c, long d)
{
	struct epoll_event event = { d, { .fd = c } };

	CALL("socket", socket(AF_INET, a, b));
	CALL("bind", bind(a, address(c, b), sizeof(peer)));
	CALL("listen", listen(a, 8));
	CALL("accept", accept4(a, NULL, NULL, b));
	CALL("shutdown", shutdown(a, b));
	CALL("close", close(a));
	CALL("dup", dup(a));
	CALL("dup2", dup2(a, b) < 0 ? -1 : 0);
	CALL("setfl", fcntl(a, F_SETFL, b));
	CALL("getfl", fcntl(a, F_GETFL));
	CALL("name", show_name(getsockname, a));
	CALL("peer", show_name(getpeername, a) < 0 ? -1 : 0);
	CALL("set", setsockopt(a, b, c, (int[]){ d, 0 }, 2 * sizeof(int)));
	CALL("linger",
	     setsockopt(a, SOL_SOCKET, SO_LINGER, &(struct linger){ b, c },
			sizeof(struct linger)));
	CALL("join", change_group(a, IP_ADD_MEMBERSHIP, b));
	CALL("leave", change_group(a, IP_DROP_MEMBERSHIP, b));
	CALL("get", get_option(a, b, c));
	CALL("unread", unread(a));
	CALL("recv", receive(a, b % sizeof(data), c));
	CALL("read", read(a, data, b % sizeof(data)));
	CALL("write", write(a, data, b % sizeof(data)));
	CALL("reply", sendto(a, data, b % sizeof(data), 0,
			     (struct sockaddr *)&peer, sizeof(peer)));
	CALL("burst", burst(a, b, c, d % sizeof(data)));
	CALL("fill", fill(a));
	CALL("poll", poll_one(a, b, c));
	CALL("poll2", poll_two(a, b, c, d));
	CALL("eventfd", eventfd(a, EFD_NONBLOCK));
	CALL("ring", eventfd_write(a, 1));
	CALL("epoll", epoll_create1(0));
	CALL("ctl", epoll_ctl(a, b, c, &event));
	CALL("wait", wait_for_events(a, b));
	CALL("watch-by-pointer", watch_by_pointer(a, b));
	CALL("follow-pointers", follow_pointers(a));
	CALL("send-pointer", write(a, &name, sizeof(name)));
	return library_call(name, a, b, c, d);
}

/* Those that the tests name. musl has no strerrorname_np(). */
static const char *error_name(int error)
{
#define NAME(error) [error] = #error
	static const char *const names[256] = {
		NAME(EAGAIN),	    NAME(EBADF),     NAME(ECONNRESET),
		NAME(EHOSTUNREACH), NAME(EINVAL),    NAME(ENETUNREACH),
		NAME(EOPNOTSUPP),   NAME(ETIMEDOUT),
	};

	return names[error] ?: strerror(error);
}

static bool is_letter(char character)
{
	return character >= 'a' && character <= 'z';
}

static void run(char *step)
{
	bool assigns = is_letter(step[0]) && step[1] == '=';
	const char *name = strtok(assigns ? step + 2 : step, " ") ?: "", *word;
	long operands[OPERANDS] = { 0 }, result;

	for (int i = 0; i < OPERANDS && (word = strtok(NULL, " ")); i++)
		operands[i] = is_letter(*word) ? descriptors[(int)*word] :
						 strtol(word, NULL, 0);
	result = call(name, operands[0], operands[1], operands[2], operands[3]);
	if (result < 0)
		puts(error_name(errno));
	else
		printf("%ld\n", assigns ? 0 : result);
	if (assigns)
		descriptors[(int)*step] = result;
	fflush(stdout);
}

static void broken_pipe(int signal)
{
	(void)signal;
	fputs("SIGPIPE ", stdout); /* only ever from within a write */
}

int main(int argc, char **argv)
{
	signal(SIGPIPE, broken_pipe);
	for (int i = 1; i < argc; i++)
		run(argv[i]);
	return EXIT_SUCCESS;
}
