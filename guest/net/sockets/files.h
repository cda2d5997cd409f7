/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Which descriptors are the layer's. Under each number the kernel has a
 * placeholder, opened with O_PATH. It can neither read, write nor wait on that,
 * so a call that the layer does not wrap fails with EBADF.
 */
#ifndef SOCKETS_FILES_H
#define SOCKETS_FILES_H

#include "turns.h"

#include <stdatomic.h>
#include <stddef.h>

#define MAX_FILES 65536

enum file_kind {
	FILE_SOCKET = 1,
	FILE_SET = 2,
	FILE_ANY = FILE_SOCKET | FILE_SET,
};

/* The first member of a socket, and of an epoll set. */
struct file {
	enum file_kind kind;
	bool nonblocking;
	unsigned int references; /* descriptors, and calls that wait */
	void (*destroy)(struct file *file);
};

/* A pure-capability program can give madvise() only what it has mapped. */
#ifdef __CHERI_PURE_CAPABILITY__
extern struct file *_Atomic *files;
#else
extern struct file *_Atomic files[MAX_FILES];
#endif
/* That the layer has ever had, for the program or for itself */
extern atomic_int highest_descriptor;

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

	return file && file->kind & kind ? file : NULL;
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
/* The same, with a new placeholder. */
int give_descriptor(struct file *file, bool close_on_exec);
void forget_file(int fd);

/* Call this before the first file is made. */
int start_files(void);
/* Whether this process was forked from one that had called that. Needs no lock. */
bool is_child(void);

/* Keeps the program from closing @fd, which the layer uses. It may be an error. */
int reserve_descriptor(int fd);
/* Needs no lock. */
bool is_reserved(int fd);
/* Makes room for descriptors in a child, which has no use for the layer's. */
void close_reserved_descriptors(void);
/* Closes the kernel's descriptor. Unlike close(), it is no cancellation point. */
void close_descriptor(int fd);
int __close_nocancel(int fd);

static inline void release_file(struct file *file)
{
	if (!--file->references)
		file->destroy(file);
}

#endif
