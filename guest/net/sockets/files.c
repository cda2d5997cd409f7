// SPDX-License-Identifier: BSD-2-Clause
/* The table of descriptors, and what the kernel holds in their place. */
#include "files.h"
#include "wrap.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE_SIZE  4096
#define TABLE_SIZE (MAX_FILES * sizeof(struct file *))

extern typeof(close) REAL(__close_nocancel);
extern typeof(fcntl) REAL(fcntl);
extern typeof(socket) REAL(socket);

#ifdef __CHERI_PURE_CAPABILITY__
struct file *_Atomic *files;

/* Before the program's own constructors, which may read or write. */
static __attribute__((constructor(0))) void map_table(void)
{
	files = mmap(NULL, TABLE_SIZE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (files == MAP_FAILED) {
		static const char text[] = "no memory for the socket layer\n";

		REAL(syscall)(SYS_write, STDERR_FILENO, text, sizeof(text) - 1);
		REAL(syscall)(SYS_exit_group, EXIT_FAILURE);
	}
}
#else
struct file *_Atomic files[MAX_FILES] __attribute__((aligned(PAGE_SIZE)));
#endif

atomic_int highest_descriptor = -1;

static atomic_bool reserved[MAX_FILES];
static _Atomic pid_t owner;
static int placeholder = -1;

bool is_child(void)
{
	return owner && owner != getpid();
}

int reserve_descriptor(int fd)
{
	if (fd >= 0 && fd < MAX_FILES) {
		reserved[fd] = true;
		highest_descriptor = MAX(highest_descriptor, fd);
	}
	return fd;
}

void close_descriptor(int fd)
{
	if (fd < MAX_FILES)
		reserved[fd] = false;
	REAL(__close_nocancel)(fd);
}

void close_reserved_descriptors(void)
{
	for (int fd = 0; fd <= highest_descriptor; fd++)
		if (reserved[fd])
			REAL(__close_nocancel)(fd);
}

bool is_reserved(int fd)
{
	return (unsigned int)fd < MAX_FILES && reserved[fd] && !is_child();
}

/* The path of a socket, so that fstat() finds one. */
static int open_placeholder(void)
{
	int named = REAL(socket)(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), fd;
	char path[sizeof("/proc/thread-self/fd/2147483647")];

	if (named < 0)
		return -errno;
	snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", named);
	fd = from_libc(open(path, O_PATH | O_CLOEXEC));
	close_descriptor(named);
	return fd;
}

int start_files(void)
{
	if (placeholder >= 0)
		return 0;
	/* A child has no stack. With an empty table, its calls on ours fail. */
	if (madvise(files, TABLE_SIZE, MADV_WIPEONFORK))
		return -errno;
	owner = getpid();
	placeholder = reserve_descriptor(open_placeholder());
	return MIN(placeholder, 0);
}

void forget_file(int fd)
{
	struct file *file = find_file(fd);

	if (file) {
		files[fd] = NULL;
		release_file(file);
	}
}

int install_file(int fd, struct file *file)
{
	if (fd < 0)
		return fd;
	if (fd >= MAX_FILES) {
		close_descriptor(fd);
		return -EMFILE;
	}
	file->references++;
	forget_file(fd);
	files[fd] = file;
	highest_descriptor = MAX(highest_descriptor, fd);
	return fd;
}

int give_descriptor(struct file *file, bool close_on_exec)
{
	int command = close_on_exec ? F_DUPFD_CLOEXEC : F_DUPFD;

	return install_file(from_libc(REAL(fcntl)(placeholder, command, 0)),
			    file);
}
