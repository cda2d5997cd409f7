// SPDX-License-Identifier: BSD-2-Clause
/* The library's wrappers pass capabilities on, in the kernel's layouts. */
#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/types.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include "capabilities.h"

#define PAGE 4096

static void optional_arguments(void)
{
	int fd = open("/proc/self/exe", O_RDONLY), ends[2], waiting;
	__u32 word = 1;

	CHECK_EQUAL(fcntl(fd, F_GETFD), 0);
	CHECK(!ioctl(fd, FIOCLEX));
	CHECK_EQUAL(fcntl(fd, F_GETFD), FD_CLOEXEC);
	CHECK_EQUAL(fcntl(fd, F_DUPFD, 50), 50);
	CHECK(!pipe(ends) && syscall(SYS_write, ends[1], "abc", 3) == 3);
	CHECK(!ioctl(ends[0], FIONREAD, &waiting) && waiting == 3);
	CHECK_EQUAL(syscall(SYS_getpid), getpid());
	CHECK(syscall(SYS_futex, &word, FUTEX_WAIT, 0, NULL) &&
	      errno == EAGAIN);
	CHECK(!prctl(PR_SET_PDEATHSIG, SIGHUP));
	CHECK(!prctl(PR_GET_PDEATHSIG, &waiting) && waiting == SIGHUP);
	CHECK_EQUAL(prctl(PR_GET_DUMPABLE), 1);
}

static void mappings(void)
{
	void **p = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK_EQUAL(cheri_length_get(p), PAGE);
	*p = &p;
	p = mremap(p, PAGE, 100 * PAGE, MREMAP_MAYMOVE);
	CHECK_EQUAL(cheri_length_get(p), 100 * PAGE);
	CHECK_SAME(*p, &p);
	CHECK(!mprotect(p + 1, 1, PROT_READ) && !munmap(p, 100 * PAGE));
	CHECK(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, -1, 0) == MAP_FAILED &&
	      errno == EBADF);
	CHECK(sbrk(PAGE) == (void *)-1 && errno == ENOMEM);
}

static void pass_descriptor(void)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = { 0 };
	char first[2] = "a", second[3] = "bc";
	struct iovec parts[] = { { first, 1 }, { second, 2 } };
	struct msghdr message = { .msg_iov = parts,
				  .msg_iovlen = 2,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	struct stat status;
	int ends[2];

	CHECK(!socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
	*header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(int)),
				    .cmsg_level = SOL_SOCKET,
				    .cmsg_type = SCM_RIGHTS };
	*(int *)CMSG_DATA(header) = ends[0];
	CHECK_EQUAL(sendmsg(ends[0], &message, 0), 3);
	first[0] = second[1] = control[0] = 0;
	CHECK_EQUAL(recvmsg(ends[1], &message, 0), 3);
	CHECK(first[0] == 'a' && second[1] == 'c' &&
	      !CMSG_NXTHDR(&message, header));
	CHECK(!fstat(*(int *)CMSG_DATA(header), &status) &&
	      S_ISSOCK(status.st_mode));
}

static void wait_for_input(void)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = malloc(9) },
			   seen[2];
	int poller = epoll_create1(0), ends[2];
	sigset_t mask;
	fd_set set;

	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends) &&
	      send(ends[1], "x", 1, 0) == 1);
	CHECK(!epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event));
	CHECK_EQUAL(epoll_wait(poller, seen, 2, -1), 1);
	CHECK_SAME(seen[0].data.ptr, event.data.ptr);
	FD_ZERO(&set);
	FD_SET(ends[0], &set);
	sigfillset(&mask);
	CHECK_EQUAL(pselect(ends[0] + 1, &set, NULL, NULL, NULL, &mask), 1);
	CHECK_EQUAL(select(ends[0] + 1, &set, NULL, NULL, NULL), 1);
}

static void look_up(void)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST }, *found;
	struct dirent **names;

	CHECK(!getaddrinfo("127.0.0.1", "80", &hints, &found));
	CHECK_EQUAL(ntohs(((struct sockaddr_in *)found->ai_addr)->sin_port),
		    80);
	freeaddrinfo(found);
	CHECK(scandir("/proc/self/fd", &names, NULL, alphasort) > 4);
	CHECK(!strcmp(names[2]->d_name, "0"));
}

int main(void)
{
	optional_arguments();
	mappings();
	pass_descriptor();
	wait_for_input();
	look_up();
}
