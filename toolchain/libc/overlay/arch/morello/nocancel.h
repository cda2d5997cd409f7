/* SPDX-License-Identifier: BSD-2-Clause */
/* As readv(), writev() and close(), but no cancellation points. */
#ifndef NOCANCEL_H
#define NOCANCEL_H

#include <sys/uio.h>

ssize_t __readv_nocancel(int fd, const struct iovec *vectors, int count);
ssize_t __writev_nocancel(int fd, const struct iovec *vectors, int count);
int __close_nocancel(int fd);

#endif
