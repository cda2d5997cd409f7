// SPDX-License-Identifier: BSD-2-Clause
/* The calls that move data. Each comes down to recvmsg() or sendmsg(). */
#include "socket.h"
#include "wrap.h"

#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

#define RECEIVE_FLAGS (MSG_DONTWAIT | MSG_PEEK | MSG_TRUNC | MSG_WAITALL)

#define ONE_VECTOR(data, size) \
	.msg_iov = &(struct iovec){ (void *)(data), (size) }, .msg_iovlen = 1

static ssize_t receive_stream(struct socket *socket, struct msghdr *message,
			      int flags)
{
	bool wants_all = (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
	struct cursor to = cursor_at_start(message);
	ssize_t done = 0, result;

	message->msg_namelen = 0;
	for (;;) {
		/* An error must last until a call can return it. */
		if (done && socket->error && !socket->received.size)
			return done;
		result = stream_receive(socket, &to, flags);
		if (result > 0) {
			done += result;
			if (!wants_all)
				return done;
		} else if (result != -EAGAIN ||
			   (result = await_events(socket, EPOLLIN, flags))) {
			return done ?: result;
		}
	}
}

static ssize_t receive_datagram(struct socket *socket, struct msghdr *message,
				int flags)
{
	int error = socket->received.size ?
			    0 :
			    await_events(socket, EPOLLIN, flags);

	return error ?: datagram_receive(socket, message, flags);
}

static ssize_t receive_and_leave(struct socket *socket, struct msghdr *message,
				 int flags)
{
	ssize_t result;

	if (flags & ~RECEIVE_FLAGS)
		return leave(-EOPNOTSUPP);
	message->msg_flags = 0;
	message->msg_controllen = 0;
	socket->file.references++;
	result = socket->type == SOCK_STREAM ?
			 receive_stream(socket, message, flags) :
			 receive_datagram(socket, message, flags);
	release_file(&socket->file);
	return leave(result);
}

static ssize_t send_stream(struct socket *socket, const struct msghdr *message,
			   int flags)
{
	struct cursor from = cursor_at_start(message);
	ssize_t done = 0, result;

	do {
		if (done && socket->error)
			return done;
		result = stream_send(socket, &from);
		if (result >= 0)
			done += result;
		else if (result != -EAGAIN ||
			 (result = await_events(socket, EPOLLOUT, flags)))
			return done ?: result;
	} while (from.left);
	return done;
}

static ssize_t send_and_leave(struct socket *socket,
			      const struct msghdr *message, int flags)
{
	ssize_t result;

	if (flags & MSG_OOB)
		return leave(-EOPNOTSUPP);
	socket->file.references++;
	result = socket->type == SOCK_STREAM ?
			 send_stream(socket, message, flags) :
			 datagram_send(socket, message);
	release_file(&socket->file);
	leave(0);
	if (result == -EPIPE && !(flags & MSG_NOSIGNAL))
		raise(SIGPIPE);
	return to_libc(result);
}

WRAP(ssize_t, recvmsg, int fd, struct msghdr *message, int flags)
{
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return REAL(recvmsg)(fd, message, flags);
	return receive_and_leave(socket, message, flags);
}

WRAP(ssize_t, recvfrom, int fd, void *data, size_t size, int flags,
     struct sockaddr *peer, socklen_t *peer_size)
{
	struct msghdr message = { .msg_name = peer, ONE_VECTOR(data, size) };
	struct socket *socket = enter_socket(fd);
	ssize_t result;

	if (!socket)
		return REAL(recvfrom)(fd, data, size, flags, peer, peer_size);
	if (peer)
		message.msg_namelen = *peer_size;
	result = receive_and_leave(socket, &message, flags);
	if (peer && result >= 0)
		*peer_size = message.msg_namelen;
	return result;
}

WRAP(ssize_t, recv, int fd, void *data, size_t size, int flags)
{
	return __wrap_recvfrom(fd, data, size, flags, NULL, NULL);
}

WRAP(ssize_t, read, int fd, void *data, size_t size)
{
	struct msghdr message = { ONE_VECTOR(data, size) };
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return REAL(read)(fd, data, size);
	return size ? receive_and_leave(socket, &message, 0) : leave(0);
}

WRAP(ssize_t, readv, int fd, struct iovec *vectors, int count)
{
	struct msghdr message = { .msg_iov = vectors, .msg_iovlen = count };
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return REAL(readv)(fd, vectors, count);
	return count < 0 ? leave(-EINVAL) :
			   receive_and_leave(socket, &message, 0);
}

WRAP(ssize_t, sendmsg, int fd, const struct msghdr *message, int flags)
{
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return REAL(sendmsg)(fd, message, flags);
	return send_and_leave(socket, message, flags);
}

WRAP(ssize_t, sendto, int fd, const void *data, size_t size, int flags,
     struct sockaddr *peer, socklen_t peer_size)
{
	struct msghdr message = { .msg_name = peer,
				  .msg_namelen = peer_size,
				  ONE_VECTOR(data, size) };
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return REAL(sendto)(fd, data, size, flags, peer, peer_size);
	return send_and_leave(socket, &message, flags);
}

WRAP(ssize_t, send, int fd, const void *data, size_t size, int flags)
{
	return __wrap_sendto(fd, data, size, flags, NULL, 0);
}

WRAP(ssize_t, write, int fd, const void *data, size_t size)
{
	struct msghdr message = { ONE_VECTOR(data, size) };
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return REAL(write)(fd, data, size);
	return send_and_leave(socket, &message, 0);
}

WRAP(ssize_t, writev, int fd, struct iovec *vectors, int count)
{
	struct msghdr message = { .msg_iov = vectors, .msg_iovlen = count };
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return REAL(writev)(fd, vectors, count);
	return count < 0 ? leave(-EINVAL) : send_and_leave(socket, &message, 0);
}
