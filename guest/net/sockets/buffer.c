// SPDX-License-Identifier: BSD-2-Clause
#include "buffer.h"

#include <string.h>
#include <sys/param.h>

void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
	size_t at = (buffer->start + buffer->size) & (buffer->capacity - 1);
	size_t first = MIN(size, buffer->capacity - at);

	memcpy(buffer->bytes + at, data, first);
	if (first < size)
		memcpy(buffer->bytes, data + first, size - first);
	buffer->size += size;
}

void buffer_put_packet(struct buffer *buffer, const struct pbuf *packet)
{
	for (; packet; packet = packet->next)
		buffer_put(buffer, packet->payload, packet->len);
}

void buffer_peek(const struct buffer *buffer, size_t skip, void *to,
		 size_t size)
{
	size_t at = (buffer->start + skip) & (buffer->capacity - 1);
	size_t first = MIN(size, buffer->capacity - at);

	memcpy(to, buffer->bytes + at, first);
	if (first < size)
		memcpy(to + first, buffer->bytes, size - first);
}

void buffer_drop(struct buffer *buffer, size_t size)
{
	buffer->size -= size;
	/* Starting again keeps small traffic within one page. */
	buffer->start = buffer->size ? buffer->start + size : 0;
}

struct cursor cursor_at_start(const struct msghdr *message)
{
	struct cursor cursor = { .vector = message->msg_iov };

	for (size_t i = 0; i < (size_t)message->msg_iovlen; i++)
		cursor.left += message->msg_iov[i].iov_len;
	return cursor;
}

/* Passes over the next run of bytes, of at least 1 and at most @limit. */
static struct iovec next_run(struct cursor *cursor, size_t limit)
{
	struct iovec run;

	while (cursor->offset >= cursor->vector->iov_len)
		cursor->offset -= cursor->vector++->iov_len;
	run.iov_base = cursor->vector->iov_base + cursor->offset;
	run.iov_len = MIN(limit, cursor->vector->iov_len - cursor->offset);
	cursor_advance(cursor, run.iov_len);
	return run;
}

void buffer_scatter(const struct buffer *buffer, size_t skip, struct cursor *to,
		    size_t size)
{
	for (size_t done = 0; done < size;) {
		struct iovec run = next_run(to, size - done);

		buffer_peek(buffer, skip + done, run.iov_base, run.iov_len);
		done += run.iov_len;
	}
}

void cursor_gather(struct cursor from, void *to, size_t size)
{
	for (size_t done = 0; done < size;) {
		struct iovec run = next_run(&from, size - done);

		memcpy(to + done, run.iov_base, run.iov_len);
		done += run.iov_len;
	}
}
