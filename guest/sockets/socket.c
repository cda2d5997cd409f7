// SPDX-License-Identifier: BSD-2-Clause
/* The calls that make sockets, name them and end them. */
#include "socket.h"
#include "watcher.h"
#include "wrap.h"

#include <capio/lwip.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#define CREATION_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)

struct awaited {
	struct socket *socket;
	uint32_t events;
};

static unsigned int sockets_open;
static bool ever_opened;

struct socket *new_socket(int type)
{
	struct socket *socket = calloc(1, sizeof(*socket));

	if (!socket)
		return NULL;
	socket->file.kind = FILE_SOCKET;
	socket->file.destroy = destroy_socket;
	socket->type = type;
	socket->local = make_address(INADDR_ANY, 0);
	STAILQ_INIT(&socket->unaccepted);
	sockets_open++;
	return socket;
}

void destroy_socket(struct file *file)
{
	struct socket *socket = (struct socket *)file;

	unwatch_socket(socket);
	if (socket->type == SOCK_STREAM)
		stream_close(socket);
	else
		datagram_close(socket);
	free(socket->received.bytes);
	free(socket);
	sockets_open--;
}

__attribute__((destructor)) static void report(void)
{
	if (!ever_opened)
		return;
	/* No lock: exit() may come from a signal handler. */
	fprintf(stderr, "%s: sockets=%u unread_datagram_drops=%lu ",
		program_invocation_short_name, sockets_open, datagrams_dropped);
	lwip_port_report(stderr);
}

struct sockaddr_in make_address(uint32_t address, uint16_t host_order_port)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = lwip_htons(host_order_port),
				     .sin_addr = { address } };
}

int take_address(const void *address, socklen_t size, struct sockaddr_in *to)
{
	if (size < sizeof(*to))
		return -EINVAL;
	memcpy(to, address, sizeof(*to));
	return to->sin_family == AF_INET ? 0 : -EAFNOSUPPORT;
}

void give_address(struct sockaddr_in address, void *to, socklen_t *size)
{
	if (!to)
		return;
	memcpy(to, &address, MIN(*size, sizeof(address)));
	*size = sizeof(address);
}

static bool has_events(void *argument)
{
	const struct awaited *awaited = argument;

	return events_among(awaited->socket, awaited->events);
}

int await_events(struct socket *socket, uint32_t events, int flags)
{
	struct awaited awaited = { socket, events };
	bool blocks = !socket->file.nonblocking && !(flags & MSG_DONTWAIT);
	int result =
		wait_until(has_events, &awaited, blocks ? FOR_EVER : AT_ONCE);

	return result == -ETIMEDOUT ? -EAGAIN : result;
}

/* eventfd() takes the same flags as socket(). */
static int give_descriptor(struct socket *socket, int flags)
{
	socket->file.nonblocking = flags & SOCK_NONBLOCK;
	return install_file(from_libc(eventfd(0, flags)), &socket->file);
}

static int open_socket(int type, int flags)
{
	int result = start_watcher() ?: start_polling();
	struct socket *socket;

	if (result)
		return result;
	ever_opened = true;
	socket = new_socket(type);
	if (!socket)
		return -ENOMEM;
	result = type == SOCK_STREAM ? stream_open(socket) :
				       datagram_open(socket);
	result = result ?: give_descriptor(socket, flags);
	if (result < 0)
		destroy_socket(&socket->file);
	return result;
}

WRAP(int, socket, int family, int type_and_flags, int protocol)
{
	int type = type_and_flags & ~CREATION_FLAGS;
	int usual = type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP;

	if (family == AF_INET6)
		return to_libc(-EAFNOSUPPORT);
	if (family != AF_INET)
		return REAL(socket)(family, type_and_flags, protocol);
	if (type != SOCK_STREAM && type != SOCK_DGRAM)
		return to_libc(-ESOCKTNOSUPPORT);
	if (protocol && protocol != usual)
		return to_libc(-EPROTONOSUPPORT);
	enter();
	return leave(open_socket(type, type_and_flags & CREATION_FLAGS));
}

static int bind_socket(struct socket *socket, struct sockaddr_in address)
{
	uint32_t host = address.sin_addr.s_addr;

	if (host != INADDR_ANY && host != lwip_port_address())
		return -EADDRNOTAVAIL;
	if (socket->local.sin_port)
		return -EINVAL;
	return socket->type == SOCK_STREAM ? stream_bind(socket, address) :
					     datagram_bind(socket, address);
}

WRAP(int, bind, int fd, const struct sockaddr *address, socklen_t size)
{
	struct socket *socket = enter_socket(fd);
	struct sockaddr_in own;

	if (!socket)
		return REAL(bind)(fd, address, size);
	return leave(take_address(address, size, &own) ?:
			     bind_socket(socket, own));
}

WRAP(int, listen, int fd, int backlog)
{
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return REAL(listen)(fd, backlog);
	return leave(socket->type == SOCK_STREAM ? stream_listen(socket) :
						   -EOPNOTSUPP);
}

/* The layer is for servers. */
WRAP(int, connect, int fd, const struct sockaddr *address, socklen_t size)
{
	if (!enter_socket(fd))
		return REAL(connect)(fd, address, size);
	return leave(-EOPNOTSUPP);
}

static int accept_from(struct socket *listener, struct sockaddr *address,
		       socklen_t *size, int flags)
{
	struct socket *socket;
	int result;

	if (listener->type != SOCK_STREAM)
		return -EOPNOTSUPP;
	if (listener->state != STREAM_LISTENING || flags & ~CREATION_FLAGS)
		return -EINVAL;
	while (!(socket = STAILQ_FIRST(&listener->unaccepted)))
		if ((result = await_events(listener, EPOLLIN, 0)))
			return result;
	/* With no descriptor to spare, the connection stays in the queue. */
	result = give_descriptor(socket, flags);
	if (result >= 0) {
		STAILQ_REMOVE_HEAD(&listener->unaccepted, next_unaccepted);
		give_address(socket->peer, address, size);
	}
	return result;
}

WRAP(int, accept4, int fd, struct sockaddr *address, socklen_t *size, int flags)
{
	struct socket *listener = enter_socket(fd);
	int result;

	if (!listener)
		return REAL(accept4)(fd, address, size, flags);
	listener->file.references++;
	result = accept_from(listener, address, size, flags);
	release_file(&listener->file);
	return leave(result);
}

WRAP(int, accept, int fd, struct sockaddr *address, socklen_t *size)
{
	return __wrap_accept4(fd, address, size, 0);
}

WRAP(int, shutdown, int fd, int how)
{
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return REAL(shutdown)(fd, how);
	if (how != SHUT_RD && how != SHUT_WR && how != SHUT_RDWR)
		return leave(-EINVAL);
	return leave(socket->tcp ? stream_shutdown(socket, how) : -ENOTCONN);
}

WRAP(int, getsockname, int fd, struct sockaddr *address, socklen_t *size)
{
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return REAL(getsockname)(fd, address, size);
	give_address(socket->local, address, size);
	return leave(0);
}

WRAP(int, getpeername, int fd, struct sockaddr *address, socklen_t *size)
{
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return REAL(getpeername)(fd, address, size);
	if (socket->state != STREAM_CONNECTED || !socket->tcp)
		return leave(-ENOTCONN);
	give_address(socket->peer, address, size);
	return leave(0);
}
