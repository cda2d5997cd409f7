/* SPDX-License-Identifier: BSD-2-Clause */
/* Datagrams that wait for ARP. All of this needs the lock. */
#ifndef SOCKETS_NEIGHBOURS_H
#define SOCKETS_NEIGHBOURS_H

#include <lwip/udp.h>

/* The packets that wait now */
extern unsigned int packets_held;
/* Those that a call had accepted, and that were given up before they left */
extern unsigned long datagrams_unsent;

/*
 * Sends a datagram, or holds it until its next hop is known. With -EAGAIN there
 * is no room to hold it, and wake_datagram_senders() is called when there may be.
 */
int send_or_hold(struct udp_pcb *pcb, struct pbuf *data, ip4_addr_t to,
		 uint16_t port);

/* Sends what can now leave, asks again, and gives up on silent hosts. */
void serve_neighbours(void);

/* Gives up all that is held. */
void drop_held_packets(void);

#endif
