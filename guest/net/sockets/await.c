// SPDX-License-Identifier: BSD-2-Clause
/* How a call on one socket blocks. */
#include "socket.h"

struct awaited {
	struct socket *socket;
	uint32_t events;
	size_t size; /* of data that will do instead */
};

static bool has_events(void *argument)
{
	const struct awaited *awaited = argument;

	return events_among(awaited->socket, awaited->events) ||
	       awaited->socket->received.size >= awaited->size;
}

static int await(struct awaited *awaited, int flags)
{
	bool blocks =
		!awaited->socket->file.nonblocking && !(flags & MSG_DONTWAIT);
	int result =
		wait_until(has_events, awaited, blocks ? FOR_EVER : AT_ONCE);

	if (result == -EINTR && deferred_signals_restart())
		return -ERESTART;
	return result == -ETIMEDOUT ? -EAGAIN : result;
}

int await_events(struct socket *socket, uint32_t events, int flags)
{
	return await(&(struct awaited){ socket, events, SIZE_MAX }, flags);
}

int await_bytes(struct socket *socket, size_t size, int flags)
{
	return await(&(struct awaited){ socket, EPOLLRDHUP, size }, flags);
}

static bool is_delivered(void *socket)
{
	return !unacknowledged(((struct socket *)socket)->tcp);
}

int linger(struct socket *socket)
{
	const struct linger *option = &socket->options.linger;
	struct timespec timeout = { (unsigned int)option->l_linger, 0 };
	uint64_t deadline;
	int result;

	if (socket->state != STREAM_CONNECTED)
		return 0;
	/* lwIP gave up on the peer, and no other call is left to say so. */
	if (!option->l_onoff || !option->l_linger)
		return socket->error == ETIMEDOUT ? -ETIMEDOUT : 0;
	stream_finish(socket);
	deadline_after(&timeout, &deadline);
	result = wait_until(is_delivered, socket, deadline);
	return result == -ETIMEDOUT ? -EWOULDBLOCK : result ?: -socket->error;
}
