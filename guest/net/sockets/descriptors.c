// SPDX-License-Identifier: BSD-2-Clause
/*
 * The calls that copy, change and close descriptors. The child of vfork() or
 * posix_spawn() shares our table but not our descriptors, so it changes nothing.
 */
#include "socket.h"
#include "wrap.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SYSCALL_ARGUMENTS 6

static int close_with(typeof(close) real_close, int fd)
{
	struct file *file;
	int result = 0;

	if (is_reserved(fd))
		return to_libc(-EBADF);
	if (!find_file(fd) || is_child())
		return real_close(fd);
	enter();
	file = find_file(fd);
	if (!file)
		return leave(-EBADF);
	/* First, since another thread may get the number at once. */
	files[fd] = NULL;
	close_descriptor(fd);
	if (file->kind == FILE_SOCKET && file->references == 1)
		result = linger((struct socket *)file);
	release_file(file);
	return leave(result);
}

WRAP(int, close, int fd)
{
	return close_with(REAL(close), fd);
}

/* This is what fclose() calls. */
WRAP(int, __close_nocancel, int fd)
{
	return close_with(REAL(__close_nocancel), fd);
}

WRAP(int, close_range, unsigned int first, unsigned int last, int flags)
{
	if (flags == CLOSE_RANGE_CLOEXEC || first > last || is_child())
		return REAL(close_range)(first, last, flags);
	/* There is one table, so no thread can have descriptors of its own. */
	if (flags && highest_descriptor >= 0)
		return to_libc(-EINVAL);
	for (; first <= last && (long)first <= highest_descriptor; first++)
		__wrap_close(first);
	return first > last ? 0 : REAL(close_range)(first, last, flags);
}

/* Follows a call in which the kernel made @copy from @fd, or failed to. */
static int copied(int fd, int copy)
{
	struct file *file;

	if (copy < 0 || (!find_file(fd) && !find_file(copy)) || is_child())
		return copy;
	enter();
	file = find_file(fd);
	if (file)
		return leave(install_file(copy, file));
	forget_file(copy);
	return leave(copy);
}

WRAP(int, dup, int fd)
{
	return copied(fd, REAL(dup)(fd));
}

WRAP(int, dup2, int fd, int copy)
{
	return is_reserved(copy) ? to_libc(-EBUSY) :
				   copied(fd, REAL(dup2)(fd, copy));
}

WRAP(int, dup3, int fd, int copy, int flags)
{
	return is_reserved(copy) ? to_libc(-EBUSY) :
				   copied(fd, REAL(dup3)(fd, copy, flags));
}

static int status_flags(struct file *file, int command, long flags)
{
	if (command == F_GETFL)
		return O_RDWR | (file->nonblocking ? O_NONBLOCK : 0);
	if (flags & (O_ASYNC | O_DIRECT))
		return -EINVAL;
	file->nonblocking = flags & O_NONBLOCK;
	return 0;
}

WRAP(int, fcntl, int fd, int command, ...)
{
	struct file *file;
	va_list arguments;
	intptr_t argument;
	int result;

	va_start(arguments, command);
	argument = va_arg_optional(arguments, intptr_t);
	va_end(arguments);
	if ((command == F_GETFL || command == F_SETFL) &&
	    (file = enter_file(fd, FILE_ANY)))
		return leave(status_flags(file, command, argument));
	result = REAL(fcntl)(fd, command, argument);
	if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
		return copied(fd, result);
	return result;
}

/* stdio takes any other error for a failure of the stream. */
WRAP(off_t, lseek, int fd, off_t offset, int whence)
{
	return find_file(fd) ? to_libc(-ESPIPE) :
			       REAL(lseek)(fd, offset, whence);
}

/* The calls that would work on a placeholder, or end the stack unseen. */
WRAP(long, syscall, long number, ...)
{
	intptr_t words[SYSCALL_ARGUMENTS];
	va_list arguments;

	va_start(arguments, number);
	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		words[i] = va_arg_optional(arguments, intptr_t);
	va_end(arguments);
	switch (number) {
	case SYS_close:
		return __wrap_close(words[0]);
	case SYS_close_range:
		return __wrap_close_range(words[0], words[1], words[2]);
	case SYS_dup:
		return __wrap_dup(words[0]);
	case SYS_dup3:
		return __wrap_dup3(words[0], words[1], words[2]);
	case SYS_fcntl:
		return __wrap_fcntl(words[0], words[1], words[2]);
	case SYS_execve:
		return execve((char *)words[0], (char **)words[1],
			      (char **)words[2]);
	case SYS_execveat:
		return execveat(words[0], (char *)words[1], (char **)words[2],
				(char **)words[3], words[4]);
	case SYS_exit_group:
		_exit(words[0]);
	default:
		return REAL(syscall)(number, words[0], words[1], words[2],
				     words[3], words[4], words[5]);
	}
}
