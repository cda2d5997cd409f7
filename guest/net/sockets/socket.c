// SPDX-License-Identifier: BSD-2-Clause
/* The calls that make sockets, name them and end them. */
#include "socket.h"
#include "exit.h"
#include "neighbours.h"
#include "watcher.h"
#include "wrap.h"

#include <capio/lwip.h>
#include <err.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define CREATION_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)

static LIST_HEAD(, socket) sockets;
static unsigned int sockets_open;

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
	LIST_INSERT_HEAD(&sockets, socket, link);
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
	LIST_REMOVE(socket, link);
	free(socket->received.bytes);
	free(socket);
	sockets_open--;
}

void end_all_sockets(void)
{
	struct socket *socket;

	/* Listeners first, so that what they had not accepted is reset. */
	LIST_FOREACH(socket, &sockets, link)
		if (socket->state == STREAM_LISTENING)
			stream_end(socket);
	LIST_FOREACH(socket, &sockets, link) {
		if (socket->type == SOCK_STREAM) {
			stream_end(socket);
			socket->error =
				ECONNABORTED; /* for other threads, at an exec */
		}
	}
}

unsigned int connections_timed_out(void)
{
	unsigned int count = 0;
	struct socket *socket;

	LIST_FOREACH(socket, &sockets, link)
		count += socket->error == ETIMEDOUT;
	return count;
}

void wake_datagram_senders(void)
{
	struct socket *socket;

	LIST_FOREACH(socket, &sockets, link) {
		if (socket->type == SOCK_DGRAM && socket->starved) {
			socket->starved = false;
			socket_changed(socket);
		}
	}
}

void report_counters(FILE *to)
{
	fprintf(to,
		"%s: sockets=%u unread_datagram_drops=%lu datagrams_unsent=%lu connections_cut=%lu ",
		program_invocation_short_name, sockets_open, datagrams_dropped,
		datagrams_unsent, connections_cut);
	lwip_port_report(to);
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

static int give_to_program(struct socket *socket, int flags)
{
	socket->file.nonblocking = flags & SOCK_NONBLOCK;
	return give_descriptor(&socket->file, flags & SOCK_CLOEXEC);
}

static int open_socket(int type, int flags)
{
	int result = start_files() ?: start_watcher();
	struct socket *socket;

	result = result ?: prepare_for_exit();
	result = result ?: start_polling();
	if (result)
		return result;
	socket = new_socket(type);
	if (!socket)
		return -ENOMEM;
	result = type == SOCK_STREAM ? stream_open(socket) :
				       datagram_open(socket);
	result = result ?: give_to_program(socket, flags);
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
	if (is_child()) {
		warnx("a child has no network if its parent had made a socket or an epoll set");
		return to_libc(-ENETDOWN);
	}
	enter();
	return leave(open_socket(type, type_and_flags & CREATION_FLAGS));
}

static int bind_socket(struct socket *socket, struct sockaddr_in address)
{
	uint32_t host = address.sin_addr.s_addr;
	bool is_group = socket->type == SOCK_DGRAM && IN_MULTICAST(ntohl(host));

	if (host != INADDR_ANY && host != lwip_port_address() && !is_group)
		return -EADDRNOTAVAIL;
	if (socket->local.sin_port || socket->state != STREAM_NEW)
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
		if ((result = await_events(listener, EPOLLIN, 0)) ||
		    listener->state != STREAM_LISTENING)
			return result ?: -EINVAL;
	/* With no descriptor to spare, the connection stays in the queue. */
	result = give_to_program(socket, flags);
	if (result >= 0) {
		STAILQ_REMOVE_HEAD(&listener->unaccepted, next_unaccepted);
		listener->unaccepted_count--;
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
	do {
		listener->file.references++;
		result = accept_from(listener, address, size, flags);
		release_file(&listener->file);
		result = leave(result);
	} while ((listener = restart(result, fd)));
	return result;
}

WRAP(int, accept, int fd, struct sockaddr *address, socklen_t *size)
{
	/* musl's accept4() calls this. */
	if (!find_file(fd))
		return REAL(accept)(fd, address, size);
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
