/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What a socket has received. It is copied out of lwIP's buffers, so that a
 * program which does not read one socket cannot starve the others.
 */
#ifndef SOCKETS_BUFFER_H
#define SOCKETS_BUFFER_H

#include <lwip/pbuf.h>
#include <sys/socket.h>

/* A ring of bytes. */
struct buffer {
	uint8_t *bytes;
	size_t capacity; /* a power of two */
	size_t start, size;
};

/* A place within a message's vectors. */
struct cursor {
	const struct iovec *vector;
	size_t offset; /* may lie past that vector */
	size_t left;   /* in the whole message */
};

/* The caller has made sure of the room. */
void buffer_put(struct buffer *buffer, const void *data, size_t size);
void buffer_put_packet(struct buffer *buffer, const struct pbuf *packet);

/* Copy @size bytes, the first of them @skip bytes in, and keep them. */
void buffer_peek(const struct buffer *buffer, size_t skip, void *to,
		 size_t size);
void buffer_scatter(const struct buffer *buffer, size_t skip, struct cursor *to,
		    size_t size);
void buffer_drop(struct buffer *buffer, size_t size);

struct cursor cursor_at_start(const struct msghdr *message);
/* Copies the next @size bytes, and stays where it is. */
void cursor_gather(struct cursor from, void *to, size_t size);

static inline void cursor_advance(struct cursor *cursor, size_t size)
{
	cursor->offset += size;
	cursor->left -= size;
}

#endif
