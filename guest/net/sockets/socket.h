/* SPDX-License-Identifier: BSD-2-Clause */
/* A socket on lwIP. Every function here needs the lock, and only await.c's wait. */
#ifndef SOCKETS_SOCKET_H
#define SOCKETS_SOCKET_H

#include "buffer.h"
#include "files.h"

#include <errno.h>
#include <lwip/tcp.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/queue.h>

#define READABLE (EPOLLIN | EPOLLRDNORM)
#define WRITABLE (EPOLLOUT | EPOLLWRNORM)

/* As in Linux */
#define MAX_GROUPS 20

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
	LIST_ENTRY(socket) link;

	struct udp_pcb *udp;
	uint32_t groups[MAX_GROUPS]; /* or INADDR_ANY */

	struct tcp_pcb *tcp; /* null once the connection has ended */
	enum stream_state state;
	int error; /* to be reported once */
	bool peer_finished, read_shut, write_shut;
	bool starved; /* the last write found, or left, no room */
	unsigned int unaccepted_count;
	STAILQ_HEAD(, socket) unaccepted;
	STAILQ_ENTRY(socket) next_unaccepted;
};

/* socket.c */
struct socket *new_socket(int type);
void destroy_socket(struct file *file);
struct sockaddr_in make_address(uint32_t address, uint16_t host_order_port);
int take_address(const void *address, socklen_t size, struct sockaddr_in *to);
void give_address(struct sockaddr_in address, void *to, socklen_t *size);
/* Closes every connection and listener, and frees nothing. */
void end_all_sockets(void);
/* Those that lwIP gave up on, and whose error no call has returned yet */
unsigned int connections_timed_out(void);
/* Makes every datagram socket writable again. */
void wake_datagram_senders(void);
/* Prints the layer's counters and the port's, as one line. */
void report_counters(FILE *to);

/*
 * await.c
 *
 * These wait, unless the socket or the MSG_ @flags forbid it: -EAGAIN. A signal
 * gives -EINTR, or -ERESTART if the call is to be made again.
 */
int await_events(struct socket *socket, uint32_t events, int flags);
int await_bytes(struct socket *socket, size_t size, int flags);
/* This one waits as SO_LINGER says, and gives the result of the last close(). */
int linger(struct socket *socket);

/* stream.c */
int stream_open(struct socket *socket);
int stream_bind(struct socket *socket, struct sockaddr_in address);
int stream_listen(struct socket *socket);
void stream_apply_options(struct socket *socket);
uint32_t stream_events(const struct socket *socket);
ssize_t stream_receive(struct socket *socket, struct cursor *to, int flags);
ssize_t stream_send(struct socket *socket, struct cursor *from);
int stream_shutdown(struct socket *socket, int how);
/* Begins to close, and has socket_changed() called as the peer takes the data. */
void stream_finish(struct socket *socket);
/* Closes the connection or the listener. The socket stays, shut both ways. */
void stream_end(struct socket *socket);
void stream_close(struct socket *socket);

/* orphan.c */
/* Those that were given up after their close, with data undelivered */
extern unsigned long connections_cut;
void clear_callbacks(struct tcp_pcb *pcb);
/* Drops what is unsent, and makes sure that the peer hears of it. */
void reset_connection(struct tcp_pcb *pcb);
/* Delivers what was sent. Then comes a FIN, or a reset if data is @unread. */
void close_connection(struct tcp_pcb *pcb, size_t unread);

/* datagram.c */
extern uint64_t datagrams_dropped;
int datagram_open(struct socket *socket);
int datagram_bind(struct socket *socket, struct sockaddr_in address);
size_t datagram_next_size(const struct socket *socket);
ssize_t datagram_receive(struct socket *socket, struct msghdr *message,
			 int flags);
ssize_t datagram_send(struct socket *socket, const struct msghdr *message);
void datagram_close(struct socket *socket);

/* multicast.c */
int change_membership(struct socket *socket, const struct ip_mreq *request,
		      bool joins);
void leave_all_groups(struct socket *socket);

/* epoll.c */
void socket_changed(struct socket *socket);
void unwatch_socket(struct socket *socket);
struct set;
bool set_has_ready_socket(struct set *set);
int kernel_half(const struct set *set);

/* The bytes that were written, and that the peer has not acknowledged. */
static inline size_t unacknowledged(const struct tcp_pcb *pcb)
{
	return pcb ? TCP_SND_BUF - tcp_sndbuf(pcb) : 0;
}

/* Whether SO_LINGER asks that a close drops what is unsent. */
static inline bool resets_on_close(const struct socket *socket)
{
	return socket->options.linger.l_onoff &&
	       !socket->options.linger.l_linger;
}

/* The EPOLL flags that hold now. poll() has the same values. */
static inline uint32_t socket_events(const struct socket *socket)
{
	if (socket->type == SOCK_STREAM)
		return stream_events(socket);
	return (socket->starved ? 0 : WRITABLE | EPOLLWRBAND) |
	       (socket->received.size ? READABLE : 0);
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

/* After leave(): enters @fd again if its call is to be restarted. */
static inline struct socket *restart(ssize_t result, int fd)
{
	struct socket *socket;

	if (result >= 0 || errno != ERESTART)
		return NULL;
	socket = enter_socket(fd);
	errno = EBADF; /* if a handler has closed it */
	return socket;
}

#endif
