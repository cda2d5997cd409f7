// SPDX-License-Identifier: BSD-2-Clause
/*
 * TCP echo. The window reopens only as the peer acknowledges its echo, so the
 * send buffer has room for whatever comes, and a connection needs no state.
 */
#include "tcp.h"

#include <lwip/tcp.h>

_Static_assert(TCP_SND_BUF >= TCP_WND, "a window's echo must fit");

static err_t acknowledged(void *unused, struct tcp_pcb *pcb, u16_t size)
{
	(void)unused;
	tcp_recved(pcb, size);
	return ERR_OK;
}

/* Not tcp_close(), which resets a connection whose window is not open. */
static err_t finish(struct tcp_pcb *pcb)
{
	if (tcp_shutdown(pcb, false, true) == ERR_OK)
		return ERR_OK;
	tcp_abort(pcb);
	return ERR_ABRT;
}

static err_t received(void *unused, struct tcp_pcb *pcb, struct pbuf *data,
		      err_t error)
{
	static uint8_t joined[TCP_WND];
	const void *bytes;

	(void)unused, (void)error;
	if (!data)
		return finish(pcb);
	/* One write takes all or nothing, and lwIP offers again what we refuse. */
	bytes = pbuf_get_contiguous(data, joined, sizeof(joined), data->tot_len,
				    0);
	if (tcp_write(pcb, bytes, data->tot_len, TCP_WRITE_FLAG_COPY) != ERR_OK)
		return ERR_MEM;
	pbuf_free(data);
	return ERR_OK;
}

static err_t accepted(void *unused, struct tcp_pcb *pcb, err_t error)
{
	(void)unused;
	if (error != ERR_OK)
		return error;
	tcp_nagle_disable(pcb);
	tcp_recv(pcb, received);
	tcp_sent(pcb, acknowledged);
	return ERR_OK;
}

bool echo_tcp(uint16_t port)
{
	struct tcp_pcb *pcb = tcp_new();

	if (!pcb || tcp_bind(pcb, IP_ANY_TYPE, port) != ERR_OK)
		return false;
	pcb = tcp_listen(pcb);
	if (pcb)
		tcp_accept(pcb, accepted);
	return pcb;
}
