// SPDX-License-Identifier: BSD-2-Clause
/* The calls that come down to several of those in transfer.c. */
#include "socket.h"
#include "wrap.h"

#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define CHUNK_SIZE 16384

/* An error is reported once, so it must last until a call can return it. */
static bool has_pending_error(int fd)
{
	struct socket *socket = enter_socket(fd);

	return socket && leave(socket->error != 0);
}

WRAP(int, sendmmsg, int fd, struct mmsghdr *messages, unsigned int count,
     int flags)
{
	unsigned int done = 0;

	if (!find_file(fd))
		return REAL(sendmmsg)(fd, messages, count, flags);
	while (done < MIN(count, UIO_MAXIOV) &&
	       !(done && has_pending_error(fd))) {
		struct mmsghdr *message = &messages[done];
		ssize_t size = sendmsg(fd, &message->msg_hdr, flags);

		if (size < 0)
			return done ? (int)done : -1;
		message->msg_len = size;
		done++;
		/* Or the stream would have a hole. */
		if ((size_t)size < cursor_at_start(&message->msg_hdr).left)
			break;
	}
	return done;
}

/* As in Linux, the timeout is looked at only when a message has come. */
WRAP(int, recvmmsg, int fd, struct mmsghdr *messages, unsigned int count,
     int flags, struct timespec *timeout)
{
	unsigned int done = 0;
	uint64_t deadline;

	if (!find_file(fd))
		return REAL(recvmmsg)(fd, messages, count, flags, timeout);
	if (to_libc(deadline_after(timeout, &deadline)))
		return -1;
	while (done < count && !(done && has_pending_error(fd))) {
		ssize_t size = recvmsg(fd, &messages[done].msg_hdr, flags);

		if (size < 0)
			return done ? (int)done : -1;
		messages[done++].msg_len = size;
		if (flags & MSG_WAITFORONE)
			flags |= MSG_DONTWAIT;
		if (timeout && !time_left(deadline, timeout))
			break;
	}
	return done;
}

static ssize_t send_from(int to, int from, off_t offset, size_t count)
{
	uint8_t chunk[CHUNK_SIZE];
	size_t done = 0;

	while (done < count && !(done && has_pending_error(to))) {
		ssize_t size = pread(from, chunk, MIN(count - done, CHUNK_SIZE),
				     offset + done);
		ssize_t sent = size > 0 ? write(to, chunk, size) : size;

		if (sent < 0 && !done)
			return -1;
		done += MAX(sent, 0);
		if (sent < CHUNK_SIZE)
			break;
	}
	return done;
}

WRAP(ssize_t, sendfile, int to, int from, off_t *offset, size_t count)
{
	ssize_t sent;
	off_t start;

	if (!find_file(to))
		return REAL(sendfile)(to, from, offset, count);
	start = offset ? *offset : lseek(from, 0, SEEK_CUR);
	if (start < 0)
		return to_libc(offset || errno == ESPIPE ? -EINVAL : -errno);
	sent = send_from(to, from, start, count);
	if (sent > 0 && offset)
		*offset += sent;
	else if (sent > 0)
		lseek(from, sent, SEEK_CUR);
	return sent;
}
