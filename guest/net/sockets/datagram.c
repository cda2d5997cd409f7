// SPDX-License-Identifier: BSD-2-Clause
/* UDP sockets. */
#include "neighbours.h"
#include "socket.h"

#include <capio/lwip.h>
#include <errno.h>
#include <lwip/udp.h>
#include <sys/param.h>

#define BUFFER_SIZE (256 * 1024)
/* Less than Linux's 65,507: lwIP counts every header in 16 bits. */
#define MAX_DATAGRAM 65472
/* A card that works drains its ring in far less. */
#define CARD_PATIENCE_MS 1000

/* Comes before each datagram in the buffer. */
struct header {
	uint32_t address;
	uint16_t port, size;
};

uint64_t datagrams_dropped;

static void on_datagram(void *argument, struct udp_pcb *pcb, struct pbuf *data,
			const ip_addr_t *address, u16_t port)
{
	struct header header = { address->addr, port, data->tot_len };
	struct socket *socket = argument;

	(void)pcb;
	if (socket->received.size + sizeof(header) + header.size >
	    BUFFER_SIZE) {
		datagrams_dropped++;
	} else {
		buffer_put(&socket->received, &header, sizeof(header));
		buffer_put_packet(&socket->received, data);
		socket_changed(socket);
	}
	pbuf_free(data);
}

int datagram_open(struct socket *socket)
{
	socket->received.capacity = BUFFER_SIZE;
	socket->received.bytes = malloc(BUFFER_SIZE);
	socket->udp = udp_new();
	if (!socket->received.bytes || !socket->udp)
		return -ENOBUFS;
	udp_set_multicast_ttl(socket->udp, 1); /* as in Linux */
	udp_recv(socket->udp, on_datagram, socket);
	return 0;
}

int datagram_bind(struct socket *socket, struct sockaddr_in address)
{
	ip_addr_t host = { address.sin_addr.s_addr };

	socket->udp->so_options =
		socket->options.reuse_address ? SOF_REUSEADDR : 0;
	if (udp_bind(socket->udp, &host, ntohs(address.sin_port)) != ERR_OK)
		return -EADDRINUSE;
	socket->local = make_address(host.addr, socket->udp->local_port);
	return 0;
}

size_t datagram_next_size(const struct socket *socket)
{
	struct header header = { 0 };

	if (socket->received.size)
		buffer_peek(&socket->received, 0, &header, sizeof(header));
	return header.size;
}

ssize_t datagram_receive(struct socket *socket, struct msghdr *message,
			 int flags)
{
	struct cursor to = cursor_at_start(message);
	struct header header;
	size_t size;

	if (!socket->received.size)
		return -EAGAIN;
	buffer_peek(&socket->received, 0, &header, sizeof(header));
	size = MIN(header.size, to.left);
	buffer_scatter(&socket->received, sizeof(header), &to, size);
	if (!(flags & MSG_PEEK))
		buffer_drop(&socket->received, sizeof(header) + header.size);
	give_address(make_address(header.address, header.port),
		     message->msg_name, &message->msg_namelen);
	if (size < header.size)
		message->msg_flags |= MSG_TRUNC;
	return flags & MSG_TRUNC ? header.size : size;
}

/* UDP will not send again, so a datagram waits until its frames have room. */
static bool await_card(void)
{
	uint64_t deadline;

	if (!lwip_port_congested())
		return true;
	deadline = lwip_port_now() + CARD_PATIENCE_MS;
	while (lwip_port_congested()) {
		if (lwip_port_now() > deadline)
			return false;
		capio_relax();
	}
	return true;
}

/* There is no loopback, and on the wire these would only be lost. */
static bool is_local(ip4_addr_t address)
{
	return ip4_addr_isany_val(address) || ip4_addr_isloopback(&address) ||
	       address.addr == lwip_port_address();
}

ssize_t datagram_send(struct socket *socket, const struct msghdr *message)
{
	struct cursor from = cursor_at_start(message);
	struct sockaddr_in peer;
	struct pbuf *data;
	ip4_addr_t to;
	int result;

	if (!message->msg_name)
		return -EDESTADDRREQ;
	result = take_address(message->msg_name, message->msg_namelen, &peer);
	if (result || !peer.sin_port)
		return result ?: -EINVAL;
	if (from.left > MAX_DATAGRAM)
		return -EMSGSIZE;
	to.addr = peer.sin_addr.s_addr;
	if (is_local(to))
		return -ENETUNREACH;
	if (!socket->local.sin_port && datagram_bind(socket, socket->local))
		return -EADDRINUSE;
	if (!await_card() ||
	    !(data = pbuf_alloc(PBUF_TRANSPORT, from.left, PBUF_RAM)))
		return -ENOBUFS;
	cursor_gather(from, data->payload, from.left);
	result = send_or_hold(socket->udp, data, to, lwip_ntohs(peer.sin_port));
	pbuf_free(data);
	if (result == -EAGAIN)
		socket->starved = true;
	return result ?: (ssize_t)from.left;
}

void datagram_close(struct socket *socket)
{
	leave_all_groups(socket);
	if (socket->udp)
		udp_remove(socket->udp);
}
