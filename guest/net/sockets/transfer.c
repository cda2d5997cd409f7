// SPDX-License-Identifier: BSD-2-Clause
/* The calls that move data. Each comes down to recvmsg() or sendmsg(). */
#include "socket.h"
#include "wrap.h"

#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

/*
 * As in Linux, a flag that means nothing here is ignored. These would change
 * what is sent, and the layer lacks them. MSG_PROXY is Linux's MSG_PROBE.
 */
#define REFUSED_BY_STREAMS   (MSG_OOB | MSG_FASTOPEN)
#define REFUSED_BY_DATAGRAMS (MSG_OOB | MSG_MORE | MSG_PROXY)

#define ONE_VECTOR(data, size) \
	.msg_iov = &(struct iovec){ (void *)(data), (size) }, .msg_iovlen = 1

static ssize_t receive_stream(struct socket *socket, struct msghdr *message,
			      int flags)
{
	bool wants_all = (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
	struct cursor to = cursor_at_start(message);
	ssize_t done = 0, result = 0;

	message->msg_namelen = 0;
	if (flags & (MSG_OOB | MSG_PEEK) && socket->state == STREAM_CONNECTED) {
		/* There is never urgent data. */
		if (flags & MSG_OOB)
			return -EINVAL;
		if (flags & MSG_WAITALL)
			result = await_bytes(socket, to.left, flags);
		if (result && !socket->received.size)
			return result;
	}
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

static ssize_t receive_and_leave(int fd, struct socket *socket,
				 struct msghdr *message, int flags)
{
	ssize_t result;

	/* No option fills the queue of errors. */
	if (flags & MSG_ERRQUEUE)
		return leave(-EAGAIN);
	message->msg_flags = flags & MSG_CMSG_CLOEXEC;
	message->msg_controllen = 0;
	do {
		socket->file.references++;
		result = socket->type == SOCK_STREAM ?
				 receive_stream(socket, message, flags) :
				 receive_datagram(socket, message, flags);
		release_file(&socket->file);
		result = leave(result);
	} while ((socket = restart(result, fd)));
	return result;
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

static ssize_t send_datagram(struct socket *socket,
			     const struct msghdr *message, int flags)
{
	ssize_t result;

	while ((result = datagram_send(socket, message)) == -EAGAIN)
		if ((result = await_events(socket, EPOLLOUT, flags)))
			break;
	return result;
}

static ssize_t send_message(struct socket *socket, const struct msghdr *message,
			    int flags)
{
	if (socket->type == SOCK_STREAM)
		return flags & REFUSED_BY_STREAMS ?
			       -EOPNOTSUPP :
			       send_stream(socket, message, flags);
	return flags & REFUSED_BY_DATAGRAMS || message->msg_controllen ?
		       -EOPNOTSUPP :
		       send_datagram(socket, message, flags);
}

static ssize_t send_and_leave(int fd, struct socket *socket,
			      const struct msghdr *message, int flags)
{
	ssize_t result;

	do {
		socket->file.references++;
		result = send_message(socket, message, flags);
		release_file(&socket->file);
		result = leave(result);
	} while ((socket = restart(result, fd)));
	if (result < 0 && errno == EPIPE && !(flags & MSG_NOSIGNAL)) {
		raise(SIGPIPE);
		errno = EPIPE;
	}
	return result;
}

WRAP(ssize_t, recvmsg, int fd, struct msghdr *message, int flags)
{
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return REAL(recvmsg)(fd, message, flags);
	return receive_and_leave(fd, socket, message, flags);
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
	result = receive_and_leave(fd, socket, &message, flags);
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
	return size ? receive_and_leave(fd, socket, &message, 0) : leave(0);
}

static ssize_t read_with(typeof(readv) real_readv, int fd,
			 struct iovec *vectors, int count)
{
	struct msghdr message = { .msg_iov = vectors, .msg_iovlen = count };
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return real_readv(fd, vectors, count);
	if (count < 0)
		return leave(-EINVAL);
	if (!cursor_at_start(&message).left)
		return leave(0);
	return receive_and_leave(fd, socket, &message, 0);
}

WRAP(ssize_t, readv, int fd, struct iovec *vectors, int count)
{
	return read_with(REAL(readv), fd, vectors, count);
}

WRAP(ssize_t, sendmsg, int fd, const struct msghdr *message, int flags)
{
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return REAL(sendmsg)(fd, message, flags);
	return send_and_leave(fd, socket, message, flags);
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
	return send_and_leave(fd, socket, &message, flags);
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
	return send_and_leave(fd, socket, &message, 0);
}

static ssize_t write_with(typeof(writev) real_writev, int fd,
			  struct iovec *vectors, int count)
{
	struct msghdr message = { .msg_iov = vectors, .msg_iovlen = count };
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return real_writev(fd, vectors, count);
	return count < 0 ? leave(-EINVAL) :
			   send_and_leave(fd, socket, &message, 0);
}

WRAP(ssize_t, writev, int fd, struct iovec *vectors, int count)
{
	return write_with(REAL(writev), fd, vectors, count);
}

/* What musl's stdio calls. glibc's calls read() and write(). */
#ifndef __GLIBC__
extern typeof(readv) __readv_nocancel, __writev_nocancel;

WRAP(ssize_t, __readv_nocancel, int fd, struct iovec *vectors, int count)
{
	return read_with(REAL(__readv_nocancel), fd, vectors, count);
}

WRAP(ssize_t, __writev_nocancel, int fd, struct iovec *vectors, int count)
{
	return write_with(REAL(__writev_nocancel), fd, vectors, count);
}
#endif
