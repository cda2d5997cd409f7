// SPDX-License-Identifier: BSD-2-Clause
#include "nocancel.h"
#include "syscall.h"

ssize_t __readv_nocancel(int fd, const struct iovec *vectors, int count)
{
	return syscall(SYS_readv, fd, vectors, count);
}

ssize_t __writev_nocancel(int fd, const struct iovec *vectors, int count)
{
	return syscall(SYS_writev, fd, vectors, count);
}

int __close_nocancel(int fd)
{
	return syscall(SYS_close, fd);
}
