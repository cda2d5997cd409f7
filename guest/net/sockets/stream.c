// SPDX-License-Identifier: BSD-2-Clause
/* TCP sockets, on lwIP's callbacks. */
#include "socket.h"

#include <lwip/priv/tcp_priv.h>
#include <sys/param.h>

#define BUFFER_SIZE 65536
/* As in Linux, a writer is woken only when it can do a fair amount. */
#define ROOM_WORTH_WAKING (TCP_SND_BUF / 3)

_Static_assert(BUFFER_SIZE >= TCP_WND, "the window promises room");

/* From here on lwIP may free the connection, and would not always tell us. */
static struct tcp_pcb *disown(struct socket *socket)
{
	struct tcp_pcb *pcb = socket->tcp;

	socket->tcp = NULL;
	tcp_arg(pcb, NULL);
	if (socket->state == STREAM_CONNECTED)
		clear_callbacks(pcb);
	return pcb;
}

static void disown_if_finished(struct socket *socket)
{
	if (socket->peer_finished && socket->write_shut &&
	    !unacknowledged(socket->tcp))
		disown(socket);
}

static err_t on_delivery(void *argument, struct tcp_pcb *pcb, u16_t size)
{
	(void)pcb, (void)size;
	disown_if_finished(argument);
	socket_changed(argument);
	return ERR_OK;
}

/* For a socket that will write no more, and so no longer waits for room. */
static void follow_delivery(struct socket *socket)
{
	tcp_poll(socket->tcp, NULL, 0);
	tcp_sent(socket->tcp, on_delivery);
}

static err_t on_data(void *argument, struct tcp_pcb *pcb, struct pbuf *data,
		     err_t error)
{
	struct socket *socket = argument;

	(void)pcb, (void)error;
	if (!data) {
		socket->peer_finished = socket->read_shut = true;
		disown_if_finished(socket);
	} else if (data->tot_len > BUFFER_SIZE - socket->received.size) {
		return ERR_MEM; /* lwIP will offer it again */
	} else {
		buffer_put_packet(&socket->received, data);
		pbuf_free(data);
	}
	socket_changed(socket);
	return ERR_OK;
}

static err_t on_room(void *argument, struct tcp_pcb *pcb)
{
	struct socket *socket = argument;

	tcp_poll(pcb, NULL, 0);
	tcp_sent(pcb, NULL);
	socket->starved = false;
	socket_changed(socket);
	return ERR_OK;
}

static err_t on_acknowledged(void *argument, struct tcp_pcb *pcb, u16_t size)
{
	(void)size;
	return tcp_sndbuf(pcb) < ROOM_WORTH_WAKING ? ERR_OK :
						     on_room(argument, pcb);
}

/* lwIP has freed the connection. */
static void on_error(void *argument, err_t error)
{
	struct socket *socket = argument;

	socket->tcp = NULL;
	if (error != ERR_RST)
		socket->error = ETIMEDOUT;
	else
		socket->error = socket->peer_finished ? EPIPE : ECONNRESET;
	socket->read_shut = socket->write_shut = true;
	socket_changed(socket);
}

/* If this fails, lwIP resets the connection. */
static err_t on_connection(void *argument, struct tcp_pcb *pcb, err_t error)
{
	struct socket *listener = argument, *socket;

	if (error != ERR_OK || !listener ||
	    listener->unaccepted_count == SOMAXCONN ||
	    !(socket = new_socket(SOCK_STREAM)))
		return ERR_MEM;
	socket->received.capacity = BUFFER_SIZE;
	socket->received.bytes = malloc(BUFFER_SIZE);
	if (!socket->received.bytes) {
		destroy_socket(&socket->file);
		return ERR_MEM;
	}
	socket->tcp = pcb;
	socket->state = STREAM_CONNECTED;
	socket->local = make_address(pcb->local_ip.addr, pcb->local_port);
	socket->peer = make_address(pcb->remote_ip.addr, pcb->remote_port);
	socket->options = listener->options;
	stream_apply_options(socket);
	tcp_arg(pcb, socket);
	tcp_recv(pcb, on_data);
	tcp_err(pcb, on_error);
	STAILQ_INSERT_TAIL(&listener->unaccepted, socket, next_unaccepted);
	listener->unaccepted_count++;
	socket_changed(listener);
	return ERR_OK;
}

int stream_open(struct socket *socket)
{
	socket->tcp = tcp_new();
	return socket->tcp ? 0 : -ENOBUFS;
}

void stream_apply_options(struct socket *socket)
{
	const struct options *options = &socket->options;
	struct tcp_pcb *pcb = socket->tcp;

	/* A listener has a smaller structure, without TCP's flags. */
	if (!pcb || socket->state == STREAM_LISTENING)
		return;
	pcb->so_options = (options->reuse_address ? SOF_REUSEADDR : 0) |
			  (options->keep_alive ? SOF_KEEPALIVE : 0);
	if (options->no_delay)
		tcp_nagle_disable(pcb);
	else
		tcp_nagle_enable(pcb);
}

int stream_bind(struct socket *socket, struct sockaddr_in address)
{
	ip_addr_t host = { address.sin_addr.s_addr };

	if (tcp_bind(socket->tcp, &host, ntohs(address.sin_port)) != ERR_OK)
		return -EADDRINUSE;
	socket->local = make_address(host.addr, socket->tcp->local_port);
	return 0;
}

int stream_listen(struct socket *socket)
{
	struct tcp_pcb *pcb;
	err_t error;

	if (socket->state != STREAM_NEW)
		return socket->state == STREAM_LISTENING ? 0 : -EINVAL;
	if (!socket->local.sin_port && stream_bind(socket, socket->local))
		return -EADDRINUSE;
	pcb = tcp_listen_with_backlog_and_err(socket->tcp, 0, &error);
	if (!pcb)
		return error == ERR_USE ? -EADDRINUSE : -ENOBUFS;
	socket->tcp = pcb;
	socket->state = STREAM_LISTENING;
	tcp_arg(pcb, socket);
	tcp_accept(pcb, on_connection);
	return 0;
}

uint32_t stream_events(const struct socket *socket)
{
	uint32_t events = socket->received.size ? READABLE : 0;

	if (socket->state == STREAM_NEW)
		return WRITABLE | EPOLLHUP;
	if (socket->state == STREAM_LISTENING)
		return STAILQ_EMPTY(&socket->unaccepted) ? 0 : READABLE;
	if (socket->write_shut || !socket->starved)
		events |= WRITABLE;
	if (socket->read_shut)
		events |= READABLE | EPOLLRDHUP |
			  (socket->write_shut ? EPOLLHUP : 0) |
			  (socket->error ? EPOLLERR : 0);
	return events;
}

static int take_error(struct socket *socket, int otherwise)
{
	int error = socket->error ?: otherwise;

	socket->error = 0;
	return -error;
}

ssize_t stream_receive(struct socket *socket, struct cursor *to, int flags)
{
	size_t size = MIN(to->left, socket->received.size);

	if (socket->state != STREAM_CONNECTED)
		return -ENOTCONN;
	if (!to->left || (!size && socket->peer_finished))
		return 0;
	if (!size)
		return take_error(socket, socket->read_shut ? 0 : EAGAIN);
	if (flags & MSG_TRUNC)
		cursor_advance(to, size);
	else
		buffer_scatter(&socket->received, 0, to, size);
	if (flags & MSG_PEEK)
		return size;
	buffer_drop(&socket->received, size);
	if (socket->tcp)
		tcp_recved(socket->tcp, MIN(size, TCP_WND));
	return size;
}

/* Memory that other connections free brings no acknowledgement, so poll too. */
static void await_room(struct socket *socket, bool lacks_memory)
{
	socket->starved = true;
	tcp_sent(socket->tcp, on_acknowledged);
	if (lacks_memory)
		tcp_poll(socket->tcp, on_room, 1);
}

ssize_t stream_send(struct socket *socket, struct cursor *from)
{
	/* One tcp_write() costs less than one for each vector. */
	static uint8_t joined[TCP_SND_BUF];
	struct tcp_pcb *pcb = socket->tcp;
	size_t size;

	if (socket->state != STREAM_CONNECTED || socket->write_shut)
		return take_error(socket, EPIPE);
	if (!from->left)
		return 0;
	size = MIN(from->left, tcp_sndbuf(pcb));
	cursor_gather(*from, joined, size);
	if (!size || tcp_write(pcb, joined, size, TCP_WRITE_FLAG_COPY)) {
		await_room(socket, size);
		return -EAGAIN;
	}
	cursor_advance(from, size);
	if (!tcp_sndbuf(pcb))
		await_room(socket, false);
	tcp_output(pcb);
	return size;
}

int stream_shutdown(struct socket *socket, int how)
{
	if (socket->state == STREAM_LISTENING) {
		if (how != SHUT_WR)
			stream_close(socket);
		return 0;
	}
	if (socket->state != STREAM_CONNECTED)
		return -ENOTCONN;
	if (how != SHUT_WR)
		socket->read_shut = true;
	if (how != SHUT_RD && !socket->write_shut) {
		/* lwIP times LAST-ACK from the peer's last segment, however old. */
		socket->tcp->tmr = tcp_ticks;
		if (tcp_shutdown(socket->tcp, false, true) != ERR_OK)
			return -ENOBUFS;
		socket->write_shut = true;
		follow_delivery(socket);
		disown_if_finished(socket);
	}
	socket_changed(socket);
	return 0;
}

void stream_finish(struct socket *socket)
{
	if (!socket->tcp)
		return;
	follow_delivery(socket);
	if (!socket->received.size)
		stream_shutdown(socket, SHUT_WR);
}

static void reset(struct socket *socket)
{
	if (socket->tcp)
		reset_connection(disown(socket));
}

void stream_end(struct socket *socket)
{
	struct socket *unaccepted;

	STAILQ_FOREACH(unaccepted, &socket->unaccepted, next_unaccepted)
		reset(unaccepted);
	if (socket->state == STREAM_CONNECTED && resets_on_close(socket))
		reset(socket);
	else if (socket->tcp && socket->state == STREAM_CONNECTED)
		close_connection(disown(socket), socket->received.size);
	else if (socket->tcp)
		tcp_close(disown(socket));
	socket->state = STREAM_CONNECTED;
	socket->read_shut = socket->write_shut = true;
	socket_changed(socket);
}

void stream_close(struct socket *socket)
{
	struct socket *unaccepted;

	stream_end(socket);
	while ((unaccepted = STAILQ_FIRST(&socket->unaccepted))) {
		STAILQ_REMOVE_HEAD(&socket->unaccepted, next_unaccepted);
		destroy_socket(&unaccepted->file);
	}
}
