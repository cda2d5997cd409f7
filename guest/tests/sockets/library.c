// SPDX-License-Identifier: BSD-2-Clause
/* The C library's other ways to a socket, built as distributions build. */
#undef _FORTIFY_SOURCE
#define _FORTIFY_SOURCE	  2
#define _FILE_OFFSET_BITS 64

#include "probe.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define BATCH 3

/* For a call that leaves its buffer alone. Linux checks a capability even so. */
#ifdef __CHERI_PURE_CAPABILITY__
#define NOWHERE data
#else
#define NOWHERE NULL
#endif

static const sigset_t no_signals;
/* The compiler cannot tell that it is right, and so checks it. */
static volatile nfds_t one = 1;

static struct timespec *timeout(long milliseconds)
{
	static struct timespec time;

	time.tv_sec = milliseconds / 1000;
	time.tv_nsec = milliseconds % 1000 * 1000000;
	return milliseconds < 0 ? NULL : &time;
}

static long show(long size)
{
	if (size > 0)
		printf("%.*s ", (int)size, data);
	return size;
}

static long poll_checked(int fd, short events, long milliseconds, int masked)
{
	struct pollfd entry = { fd, events, 0 };
	int count = masked ? ppoll(&entry, one, timeout(milliseconds),
				   &no_signals) :
			     poll(&entry, one, milliseconds);

	return count < 0 ? -1 : entry.revents;
}

/* Bits 0 to 2 of @which put both descriptors in each of the three sets. */
static long select_two(int first, int second, int which, long milliseconds,
		       int masked)
{
	struct timeval time = { milliseconds / 1000,
				milliseconds % 1000 * 1000 };
	fd_set sets[3] = { 0 };
	int count;

	for (int i = 0; i < 3; i++) {
		if (which >> i & 1) {
			FD_SET(first, &sets[i]);
			FD_SET(second, &sets[i]);
		}
	}
	count = masked ? pselect(FD_SETSIZE, sets, sets + 1, sets + 2,
				 timeout(milliseconds), &no_signals) :
			 select(FD_SETSIZE, sets, sets + 1, sets + 2,
				milliseconds < 0 ? NULL : &time);
	for (int i = 0; i < 3 && count >= 0; i++)
		printf("%d%d ", FD_ISSET(first, &sets[i]),
		       FD_ISSET(second, &sets[i]));
	if (!count && !masked)
		printf("left=%ld ", time.tv_sec * 1000 + time.tv_usec / 1000);
	return count;
}

static long wait_masked(int set, long milliseconds, int precise)
{
	struct epoll_event event;

	return precise ? epoll_pwait2(set, &event, 1, timeout(milliseconds),
				      &no_signals) :
			 epoll_pwait(set, &event, 1, milliseconds, &no_signals);
}

/* Each message is the next @size bytes of the data. */
static long batch(int fd, size_t size, int flags, int sends)
{
	struct mmsghdr messages[BATCH];
	struct iovec vectors[BATCH];
	int count;

	for (int i = 0; i < BATCH; i++) {
		vectors[i] = (struct iovec){ data + i * size, size };
		messages[i].msg_hdr =
			(struct msghdr){ .msg_name = &peer,
					 .msg_namelen = sizeof(peer),
					 .msg_iov = &vectors[i],
					 .msg_iovlen = 1 };
	}
	count = sends ? sendmmsg(fd, messages, BATCH, flags) :
			recvmmsg(fd, messages, BATCH, flags, NULL);
	for (int i = 0; i < count; i++)
		printf("%u ", messages[i].msg_len);
	return count;
}

/* From the start of the file @from, or else from @offset. */
static long send_file(int fd, int from, size_t size, off_t offset)
{
	long sent = sendfile(fd, from, offset ? &offset : NULL, size);

	printf("%ld %ld ", offset, lseek(from, 0, SEEK_CUR));
	return sent;
}

/* Reads a line, and answers on a stream of its own. */
static long converse(int fd)
{
	FILE *in = fdopen(dup(fd), "r"), *out = fdopen(dup(fd), "a");

	if (!in || !out || !fgets(data, sizeof(data), in) ||
	    fprintf(out, "got %s", data) < 0)
		return -1;
	return fclose(in) | fclose(out);
}

/* Leaves it in stdio's buffer. */
static long print(int fd)
{
	FILE *out = fdopen(fd, "w");

	return out ? fprintf(out, "buffered") : -1;
}

static long file_type(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? -1L : status.st_mode & S_IFMT;
}

static long splice_to(int fd)
{
	int ends[2];

	if (pipe(ends) || write(ends[1], data, 8) != 8)
		return 0;
	return splice(ends[0], NULL, fd, NULL, 8, 0);
}

long library_call(const char *name, long a, long b, long c, long d)
{
	struct iovec vector = { data, 8 };

	CALL("read-checked", show(read(a, data, b)));
	CALL("recv-checked", show(recv(a, data, b, c)));
	CALL("recvfrom-checked", show(recvfrom(a, data, b, c, NULL, NULL)));
	CALL("poll-checked", poll_checked(a, b, c, 0));
	CALL("ppoll", poll_checked(a, b, c, 1));
	CALL("select", select_two(a, b, c, d, 0));
	CALL("pselect", select_two(a, b, c, d, 1));
	CALL("pwait", wait_masked(a, b, 0));
	CALL("pwait2", wait_masked(a, b, 1));
	CALL("fcntl64", fcntl(a, b, c));
	CALL("dup3", dup3(a, b, c) < 0 ? -1 : 0);
	CALL("close-range", close_range(a, b, 0));
	CALL("close-from", (closefrom(a), 0));
	CALL("send", send(a, data, b, c));
	CALL("sendto",
	     sendto(a, data, b, c, (struct sockaddr *)&peer, sizeof(peer)));
	CALL("skip", recv(a, NOWHERE, b, MSG_TRUNC | c));
	CALL("sendmmsg", batch(a, b, c, 1));
	CALL("recvmmsg", batch(a, b, c, 0));
	CALL("file", open("/tmp", O_TMPFILE | O_RDWR, 0600));
	CALL("seek", lseek(a, b, SEEK_SET));
	CALL("sendfile", send_file(a, b, c, d));
	CALL("dprintf", dprintf(a, "number %ld", b));
	CALL("converse", converse(a));
	CALL("print", print(a));
	CALL("type", file_type(a));
	CALL("raw-close", syscall(SYS_close, a));

	/* The layer has no wrapper for these. */
	CALL("raw-read", syscall(SYS_read, a, data, 8));
	CALL("raw-write", syscall(SYS_write, a, data, 8));
	CALL("preadv2", preadv2(a, &vector, 1, -1, RWF_HIPRI));
	CALL("pwritev2", pwritev2(a, &vector, 1, -1, RWF_HIPRI));
	CALL("splice", splice_to(a));
	CALL("mmap", (long)mmap(NULL, 8, PROT_READ, MAP_SHARED, a, 0));
	return process_call(name, a, b);
}
