/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Which descriptors are the layer's. Each also is a descriptor of the kernel's,
 * which reserves the number and keeps the flags.
 */
#ifndef SOCKETS_FILES_H
#define SOCKETS_FILES_H

#include "turns.h"

#include <stdatomic.h>
#include <stddef.h>

#define MAX_FILES 65536

enum file_kind {
	FILE_SOCKET,
	FILE_SET,
};

/* The first member of a socket, and of an epoll set. */
struct file {
	enum file_kind kind;
	bool nonblocking;
	unsigned int references; /* descriptors, and calls that wait */
	void (*destroy)(struct file *file);
};

extern struct file *_Atomic files[MAX_FILES];

/* Without the lock, the answer may only be compared with NULL. */
static inline struct file *find_file(int fd)
{
	return (unsigned int)fd < MAX_FILES ?
		       atomic_load_explicit(&files[fd], memory_order_relaxed) :
		       NULL;
}

static inline void *find_kind(int fd, enum file_kind kind)
{
	struct file *file = find_file(fd);

	return file && file->kind == kind ? file : NULL;
}

/* Takes the lock only if it finds one: calls on other files never wait here. */
static inline void *enter_file(int fd, enum file_kind kind)
{
	void *file;

	if (!find_file(fd))
		return NULL;
	enter();
	file = find_kind(fd, kind);
	if (!file)
		leave(0);
	return file;
}

/* Makes @fd, which may be an error, refer to @file. Returns it, or an error. */
int install_file(int fd, struct file *file);

static inline void release_file(struct file *file)
{
	if (!--file->references)
		file->destroy(file);
}

#endif
