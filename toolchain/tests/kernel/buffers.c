// SPDX-License-Identifier: BSD-2-Clause
/* Each pointer argument is good for its own bytes and permissions only. */
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <time.h>

#include "support.h"

static _Alignas(16) char space[1024];

/* Nor does a refused call write past the bounds. */
#define CHECK_WRITES(size, call)                                \
	do {                                                    \
		memset(space, 0x5a, sizeof(space));             \
		void *p = narrow(space, (size) - 1);            \
		CHECK_EFAULT(call);                             \
		CHECK(is_filled(space + (size) - 1, 64, 0x5a)); \
		CHECK_NEEDS(space, size, STORE, call);          \
	} while (0)

static void outputs(int sock)
{
	int zero = open("/dev/zero", O_RDONLY);
	socklen_t length;

	CHECK_WRITES(100, SVC(read, zero, p, 100));
	CHECK_WRITES(100, SVC(pread64, zero, p, 100, 0));
	CHECK_WRITES(33, SVC(getrandom, p, 33, 4));
	CHECK_WRITES(sizeof(struct stat), SVC(fstat, zero, p));
	CHECK_WRITES(sizeof(struct timespec),
		     SVC(clock_gettime, CLOCK_MONOTONIC, p));
	CHECK_WRITES(sizeof(struct utsname), SVC(uname, p));
	CHECK_WRITES(sizeof(struct rlimit),
		     SVC(prlimit64, 0, RLIMIT_STACK, 0, p));
	CHECK_WRITES(2 * sizeof(int), SVC(pipe2, p, 0));
	CHECK_WRITES(8, SVC(rt_sigprocmask, SIG_BLOCK, 0, p, 8));
	CHECK_WRITES(sizeof(int), SVC(ioctl, sock, FIONREAD, p));
	CHECK_WRITES(sizeof(struct f_owner_ex),
		     SVC(fcntl, sock, F_GETOWN_EX, p));
	CHECK_WRITES(16, SVC(prctl, PR_GET_NAME, p));
	CHECK_WRITES(sizeof(int),
		     (length = sizeof(int),
		      SVC(getsockopt, sock, SOL_SOCKET, SO_TYPE, p, &length)));
}

static void inputs(int sock)
{
	struct timespec instant = { 0 };
	struct pollfd fd = { sock, POLLOUT };
	struct f_owner_ex owner = { F_OWNER_PID, getpid() };
	int one = 1;
	struct flock lock = { F_WRLCK };
	int file = memfd_create("locked", 0);

	CHECK_NEEDS(space, 100, LOAD, SVC(write, sock, p, 100));
	CHECK_NEEDS(space, 100, LOAD, SVC(sendto, sock, p, 100));
	CHECK_NEEDS(&lock, sizeof(lock), LOAD, SVC(fcntl, file, F_SETLK, p));
	CHECK_NEEDS(&instant, sizeof(instant), LOAD, SVC(nanosleep, p));
	CHECK_NEEDS(&fd, sizeof(fd), STORE, SVC(ppoll, p, 1));
	CHECK_NEEDS(&one, sizeof(one), LOAD, SVC(ioctl, sock, FIONBIO, p));
	CHECK_NEEDS(&owner, sizeof(owner), LOAD,
		    SVC(fcntl, sock, F_SETOWN_EX, p));
	CHECK_NEEDS(
		&one, sizeof(one), LOAD,
		SVC(setsockopt, sock, SOL_SOCKET, SO_PASSCRED, p, sizeof(one)));
}

static void strings(void)
{
	for (int offset = 0; offset < 8; offset++) {
		char *name = strcpy(space + offset, "/dev/null");

		CHECK_NEEDS(name, 10, LOAD, SVC(faccessat, AT_FDCWD, p, F_OK));
		CHECK_NEEDS(name, 10, LOAD, SVC(memfd_create, p, 0));
		CHECK_NEEDS(name, 10, LOAD, SVC(prctl, PR_SET_NAME, p));
	}
}

/* A wider capability in another register lends nothing, used or not. */
static void neighbours(int sock)
{
	char *path = strcpy(space + 512, "/dev/null");
	int zero = open("/dev/zero", O_RDONLY);

	CHECK_EFAULT(SVC(newfstatat, AT_FDCWD, path, narrow(space, 8), 0));
	CHECK_EFAULT(SVC(newfstatat, AT_FDCWD, path, untagged(space), 0));
	CHECK_EFAULT(SVC(newfstatat, AT_FDCWD, narrow(path, 4), space, 0));
	CHECK_EFAULT(SVC(read, zero, narrow(space, 8), 9, space, space, space));
	/* The kernel's own pointers carry a number there. */
	for (uint64_t top = 1; top < 4; top++)
		CHECK_EFAULT(SVC(newfstatat, AT_FDCWD, path,
				 cheri_address_get(space) | top << 56, 0));
}

static void nothing_is_lost(void)
{
	int ends[2];

	CHECK(!pipe(ends));
	CHECK_EQUAL(write(ends[1], "ab", 2), 2);
	CHECK_EFAULT(SVC(read, ends[0], narrow(space, 8), 9));
	CHECK_EFAULT(SVC(read, ends[0], without(space, STORE), 9));
	CHECK_EQUAL(SVC(read, ends[0], space, 9), 2);
	CHECK_EQUAL(SVC(write, ends[1], 0, 0), 0);
}

int main(void)
{
	int pair[2];

	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	outputs(pair[0]);
	inputs(pair[0]);
	strings();
	neighbours(pair[0]);
	nothing_is_lost();
}
