// SPDX-License-Identifier: BSD-2-Clause
/*
 * Lets a client connect again from a port that we have in TIME-WAIT.
 *
 * lwIP alone refuses that port for two minutes. Like Linux, we let the old
 * connection give way to a SYN that lies past its last byte (RFC 1122,
 * 4.2.2.13), and to the reset with which a client answers when its SYN did not.
 * That is done before lwIP sees the frame, so the SYN goes on to the listener.
 */
#include "port.h"

#include <lwip/inet_chksum.h>
#include <lwip/priv/tcp_priv.h>
#include <lwip/prot/ethernet.h>

/* RFC 9293, 3.4.1 */
#define SEQUENCE_NUMBERS_A_MILLISECOND 250
/* More than any window, so that no segment of the old connection fits the new. */
#define GAP 0x10000

/* For the connection that the last frame reopens, or else 0. */
static uint32_t next_initial_sequence;

uint32_t port_initial_sequence(void)
{
	uint32_t chosen = next_initial_sequence;

	next_initial_sequence = 0;
	return chosen ?: lwip_port_now() * SEQUENCE_NUMBERS_A_MILLISECOND;
}

/* Finds the segment in a frame. False unless it is TCP, and not a fragment. */
static bool find_segment(const struct pbuf *frame, const struct ip_hdr *ip,
			 struct pbuf *segment)
{
	const struct eth_hdr *ethernet = frame->payload;
	size_t start = IPH_HL_BYTES(ip), end = lwip_ntohs(IPH_LEN(ip));

	segment->payload = (uint8_t *)ip + start;
	segment->len = segment->tot_len = end - start;
	return ethernet->type == PP_HTONS(ETHTYPE_IP) &&
	       IPH_PROTO(ip) == IP_PROTO_TCP &&
	       !(IPH_OFFSET(ip) & PP_HTONS(IP_OFFMASK | IP_MF)) &&
	       start + TCP_HLEN <= end && SIZEOF_ETH_HDR + end <= frame->len;
}

static struct tcp_pcb *find_connection(const struct ip_hdr *ip,
				       const struct tcp_hdr *tcp)
{
	for (struct tcp_pcb *pcb = tcp_tw_pcbs; pcb; pcb = pcb->next)
		if (pcb->remote_port == lwip_ntohs(tcp->src) &&
		    pcb->local_port == lwip_ntohs(tcp->dest) &&
		    pcb->remote_ip.addr == ip->src.addr &&
		    pcb->local_ip.addr == ip->dest.addr)
			return pcb;
	return NULL;
}

void port_end_time_wait(const struct pbuf *frame)
{
	const struct ip_hdr *ip = frame->payload + SIZEOF_ETH_HDR;
	struct pbuf segment = { 0 };
	const struct tcp_hdr *tcp;
	struct tcp_pcb *old;
	bool opens, resets;
	uint32_t sequence;

	if (!find_segment(frame, ip, &segment))
		return;
	tcp = segment.payload;
	opens = (TCPH_FLAGS(tcp) & (TCP_SYN | TCP_ACK | TCP_RST)) == TCP_SYN;
	resets = TCPH_FLAGS(tcp) & TCP_RST;
	if (!(opens || resets) || !(old = find_connection(ip, tcp)))
		return;
	sequence = lwip_ntohl(tcp->seqno);
	if (opens ? TCP_SEQ_LT(sequence, old->rcv_nxt) :
		    sequence != old->rcv_nxt)
		return;
	if (inet_chksum_pseudo(&segment, IP_PROTO_TCP, segment.len,
			       &old->remote_ip, &old->local_ip))
		return;
	if (opens)
		next_initial_sequence = old->snd_nxt + GAP;
	tcp_abort(old); /* which in this state sends nothing */
}
