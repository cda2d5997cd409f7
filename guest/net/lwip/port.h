/* SPDX-License-Identifier: BSD-2-Clause */
/* What the port offers only to its own files and to the socket layer. */
#ifndef LWIP_PORT_H
#define LWIP_PORT_H

#include <capio/lwip.h>
#include <lwip/pbuf.h>
#include <lwip/prot/ip.h>
#include <lwip/prot/ip4.h>

/* Of the largest datagram */
#define MAX_FRAGMENTS 45

/* Whether this packet is a UDP datagram, or the last fragment of one. */
static inline bool ends_datagram(const struct ip_hdr *header)
{
	return IPH_PROTO(header) == IP_PROTO_UDP &&
	       !(IPH_OFFSET(header) & PP_HTONS(IP_MF));
}

/* The descriptor that holds the card. */
int port_descriptor(void);

/* Whether a frame waits for the card, or for an answer to ARP. */
bool port_has_unsent(void);

/* How many datagrams the card has yet to take. */
unsigned int port_queued_datagrams(void);

/* Frees the connection in TIME-WAIT that @frame reopens or resets, if any. */
void port_end_time_wait(const struct pbuf *frame);

#endif
