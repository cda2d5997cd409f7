// SPDX-License-Identifier: BSD-2-Clause
/*
 * Connections whose socket has been closed.
 *
 * lwIP's own close throws away what is still to be sent, if the peer sends more
 * or had long been silent. So it gets a connection only once the peer has
 * acknowledged all of its data.
 */
#include "socket.h"

#include <lwip/priv/tcp_priv.h>

unsigned long connections_cut;

void clear_callbacks(struct tcp_pcb *pcb)
{
	tcp_recv(pcb, NULL);
	tcp_sent(pcb, NULL);
	tcp_err(pcb, NULL);
	tcp_poll(pcb, NULL, 0);
}

/*
 * A peer takes a reset only at the very byte that it expects. lwIP's is at the
 * last that was sent, which may have been lost, or a probe of a closed window.
 */
void reset_connection(struct tcp_pcb *pcb)
{
	if (pcb->lastack != pcb->snd_nxt)
		tcp_rst(pcb, pcb->lastack, pcb->rcv_nxt, &pcb->local_ip,
			&pcb->remote_ip, pcb->local_port, pcb->remote_port);
	tcp_abort(pcb);
}

static err_t reset_once_delivered(void *unused, struct tcp_pcb *pcb, u16_t size)
{
	(void)unused, (void)size;
	if (unacknowledged(pcb))
		return ERR_OK;
	clear_callbacks(pcb);
	tcp_abort(pcb);
	return ERR_ABRT;
}

static err_t close_once_delivered(void *unused, struct tcp_pcb *pcb, u16_t size)
{
	if (unacknowledged(pcb))
		return ERR_OK;
	clear_callbacks(pcb);
	return tcp_close(pcb) == ERR_OK ?
		       ERR_OK :
		       reset_once_delivered(unused, pcb, size);
}

/* The window stays open, for a peer that reads only when it has written all. */
static err_t discard(void *unused, struct tcp_pcb *pcb, struct pbuf *data,
		     err_t error)
{
	(void)unused, (void)error;
	if (data) {
		tcp_recved(pcb, data->tot_len);
		pbuf_free(data);
		tcp_sent(pcb, reset_once_delivered);
	}
	return ERR_OK;
}

/* A peer that resets has declined the rest, and knows it. */
static void on_error(void *unused, err_t error)
{
	(void)unused;
	connections_cut += error != ERR_RST;
}

void close_connection(struct tcp_pcb *pcb, size_t unread)
{
	tcp_sent_fn finish =
		unread ? reset_once_delivered : close_once_delivered;

	/* lwIP times LAST-ACK from the peer's last segment, however old. */
	pcb->tmr = tcp_ticks;
	if (!unacknowledged(pcb)) {
		finish(NULL, pcb, 0);
		return;
	}
	tcp_sent(pcb, finish);
	tcp_recv(pcb, discard);
	tcp_err(pcb, on_error);
	if (unread)
		tcp_recved(pcb, unread);
	else
		tcp_shutdown(pcb, false, true);
}
