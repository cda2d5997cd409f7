/* SPDX-License-Identifier: BSD-2-Clause */
/* A socket on lwIP. Every function here needs the lock, and none waits. */
#ifndef SOCKETS_SOCKET_H
#define SOCKETS_SOCKET_H

#include "buffer.h"
#include "files.h"

#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/queue.h>

/* A connection inherits those of its listener. */
struct options {
	int reuse_address, keep_alive, no_delay;
	struct linger linger;
};

enum stream_state {
	STREAM_NEW,
	STREAM_LISTENING,
	STREAM_CONNECTED, /* or was */
};

struct socket {
	struct file file;
	int type; /* SOCK_STREAM or SOCK_DGRAM */
	struct options options;
	struct sockaddr_in local, peer;
	struct buffer received;
	LIST_HEAD(, watch) watches;

	struct udp_pcb *udp;

	struct tcp_pcb *tcp; /* null once the connection has ended */
	enum stream_state state;
	int error; /* to be reported once */
	bool peer_finished, read_shut, write_shut;
	bool starved; /* the last write found, or left, no room */
	STAILQ_HEAD(, socket) unaccepted;
	STAILQ_ENTRY(socket) next_unaccepted;
};

/* socket.c */
struct socket *new_socket(int type);
void destroy_socket(struct file *file);
struct sockaddr_in make_address(uint32_t address, uint16_t host_order_port);
int take_address(const void *address, socklen_t size, struct sockaddr_in *to);
void give_address(struct sockaddr_in address, void *to, socklen_t *size);
/* This one waits, unless the socket or the MSG_ @flags forbid it: -EAGAIN. */
int await_events(struct socket *socket, uint32_t events, int flags);

/* stream.c */
int stream_open(struct socket *socket);
int stream_bind(struct socket *socket, struct sockaddr_in address);
int stream_listen(struct socket *socket);
void stream_apply_options(struct socket *socket);
uint32_t stream_events(const struct socket *socket);
ssize_t stream_receive(struct socket *socket, struct cursor *to, int flags);
ssize_t stream_send(struct socket *socket, struct cursor *from);
int stream_shutdown(struct socket *socket, int how);
void stream_close(struct socket *socket);

/* datagram.c */
extern uint64_t datagrams_dropped;
int datagram_open(struct socket *socket);
int datagram_bind(struct socket *socket, struct sockaddr_in address);
size_t datagram_next_size(const struct socket *socket);
ssize_t datagram_receive(struct socket *socket, struct msghdr *message,
			 int flags);
ssize_t datagram_send(struct socket *socket, const struct msghdr *message);
void datagram_close(struct socket *socket);

/* epoll.c */
void socket_changed(struct socket *socket);
void unwatch_socket(struct socket *socket);

/* The EPOLL flags that hold now. poll() has the same values. */
static inline uint32_t socket_events(const struct socket *socket)
{
	if (socket->type == SOCK_STREAM)
		return stream_events(socket);
	return EPOLLOUT | (socket->received.size ? EPOLLIN : 0);
}

static inline uint32_t events_among(const struct socket *socket,
				    uint32_t wanted)
{
	return socket_events(socket) & (wanted | EPOLLERR | EPOLLHUP);
}

static inline struct socket *enter_socket(int fd)
{
	return enter_file(fd, FILE_SOCKET);
}

#endif
