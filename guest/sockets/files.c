// SPDX-License-Identifier: BSD-2-Clause
/* The calls that copy, change and close descriptors. */
#include "files.h"
#include "wrap.h"

#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

struct file *_Atomic files[MAX_FILES];

static void forget(int fd)
{
	struct file *file = find_file(fd);

	if (file) {
		files[fd] = NULL;
		release_file(file);
	}
}

WRAP(int, close, int fd)
{
	/* First, since another thread may get the number at once. */
	if (find_file(fd)) {
		enter();
		forget(fd);
		leave(0);
	}
	return REAL(close)(fd);
}

int install_file(int fd, struct file *file)
{
	if (fd < 0)
		return fd;
	if (fd >= MAX_FILES) {
		REAL(close)(fd);
		return -EMFILE;
	}
	file->references++;
	forget(fd);
	files[fd] = file;
	return fd;
}

/* Follows a call in which the kernel made @copy from @fd, or failed to. */
static int copied(int fd, int copy)
{
	struct file *file;

	if (copy < 0 || (!find_file(fd) && !find_file(copy)))
		return copy;
	enter();
	file = find_file(fd);
	if (file)
		return leave(install_file(copy, file));
	forget(copy);
	return leave(copy);
}

WRAP(int, dup, int fd)
{
	return copied(fd, REAL(dup)(fd));
}

WRAP(int, dup2, int fd, int copy)
{
	return copied(fd, REAL(dup2)(fd, copy));
}

WRAP(int, dup3, int fd, int copy, int flags)
{
	return copied(fd, REAL(dup3)(fd, copy, flags));
}

WRAP(int, fcntl, int fd, int command, ...)
{
	struct file *file;
	va_list arguments;
	long argument;
	int result;

	va_start(arguments, command);
	argument = va_arg(arguments, long);
	va_end(arguments);
	result = REAL(fcntl)(fd, command, argument);
	if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
		return copied(fd, result);
	if (command == F_SETFL && !result &&
	    (file = enter_file(fd, FILE_SOCKET))) {
		file->nonblocking = argument & O_NONBLOCK;
		leave(0);
	}
	return result;
}
