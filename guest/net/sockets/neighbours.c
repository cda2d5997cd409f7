// SPDX-License-Identifier: BSD-2-Clause
/*
 * Datagrams that wait for ARP.
 *
 * lwIP's own queue drops packets in silence: when it is full, when no answer
 * comes, and when the answer finds the card busy. TCP sends those again and UDP
 * does not, so datagrams wait here, where a sender can be stopped or told.
 */
#include "neighbours.h"
#include "../lwip/port.h"
#include "socket.h"

#include <lwip/etharp.h>

/* The rest of lwIP's table is left to hosts that have answered. */
#define MAX_NEIGHBOURS (ARP_TABLE_SIZE / 2)
#define MAX_HELD       256
#define REQUESTS       5
#define REQUEST_MS     1000
/* For this long after the last request has timed out, a send fails at once. */
#define UNREACHABLE_MS 3000

struct neighbour {
	ip4_addr_t address;
	unsigned int requests;
	uint64_t next_request, unreachable_until;
	size_t first, end; /* of the IP packets that have yet to leave */
	struct pbuf *packets[MAX_HELD];
};

unsigned int packets_held;
unsigned long datagrams_unsent;

static struct neighbour neighbours[MAX_NEIGHBOURS];
/* The one that hold() adds to. It becomes null if memory runs out. */
static struct neighbour *holder;

#define for_each_neighbour(each)                  \
	for (struct neighbour *each = neighbours; \
	     each < neighbours + MAX_NEIGHBOURS; each++)

/* As etharp_output() chooses it */
static ip4_addr_t next_hop(ip4_addr_t to)
{
	bool on_link = ip4_addr_net_eq(&to, &netif_default->ip_addr,
				       &netif_default->netmask) ||
		       ip4_addr_islinklocal(&to);

	return on_link ? to : netif_default->gw;
}

static bool is_resolved(ip4_addr_t hop)
{
	const ip4_addr_t *address;
	struct eth_addr *mac;

	return etharp_find_addr(netif_default, &hop, &mac, &address) >= 0;
}

static struct neighbour *find_neighbour(ip4_addr_t hop)
{
	for_each_neighbour(each)
		if (each->address.addr == hop.addr)
			return each;
	return NULL;
}

/* Takes the place of the one that has been idle, or unreachable, for longest. */
static struct neighbour *add_neighbour(ip4_addr_t hop)
{
	struct neighbour *spare = NULL;

	for_each_neighbour(each)
		if (!each->end && (!spare || each->unreachable_until <
						     spare->unreachable_until))
			spare = each;
	if (spare) {
		spare->address = hop;
		spare->unreachable_until = 0;
	}
	return spare;
}

static void free_packet(struct pbuf *packet)
{
	pbuf_free(packet);
	packets_held--;
}

static void ask(struct neighbour *neighbour)
{
	neighbour->requests++;
	neighbour->next_request = lwip_port_now() + REQUEST_MS;
	etharp_query(netif_default, &neighbour->address, NULL);
}

/* Stands in for the interface's output, and so gets each fragment. */
static err_t hold(struct netif *netif, struct pbuf *packet,
		  const ip4_addr_t *to)
{
	(void)netif, (void)to;
	if (!holder || !(packet = pbuf_clone(PBUF_LINK, PBUF_RAM, packet))) {
		holder = NULL;
		return ERR_MEM;
	}
	holder->packets[holder->end++] = packet;
	packets_held++;
	return ERR_OK;
}

static int hold_datagram(struct neighbour *neighbour, struct udp_pcb *pcb,
			 struct pbuf *data, ip4_addr_t to, uint16_t port)
{
	size_t start = neighbour->end;
	err_t error;

	holder = neighbour;
	netif_default->output = hold;
	error = udp_sendto(pcb, data, &to, port);
	netif_default->output = etharp_output;
	if (error != ERR_OK || !holder) {
		while (neighbour->end > start)
			free_packet(neighbour->packets[--neighbour->end]);
		return -ENOBUFS;
	}
	if (!start) {
		neighbour->requests = 0;
		ask(neighbour);
	}
	return 0;
}

static int send_now(struct udp_pcb *pcb, struct pbuf *data, ip4_addr_t to,
		    uint16_t port)
{
	err_t error = udp_sendto(pcb, data, &to, port);

	return error == ERR_OK ? 0 : error == ERR_RTE ? -ENETUNREACH : -ENOBUFS;
}

int send_or_hold(struct udp_pcb *pcb, struct pbuf *data, ip4_addr_t to,
		 uint16_t port)
{
	ip4_addr_t hop = next_hop(to);
	struct neighbour *neighbour;

	if (ip4_addr_ismulticast(&to) ||
	    ip4_addr_isbroadcast(&to, netif_default))
		return send_now(pcb, data, to, port);
	/* None overtakes those that are held. */
	neighbour = packets_held ? find_neighbour(hop) : NULL;
	if (!(neighbour && neighbour->end) && is_resolved(hop))
		return send_now(pcb, data, to, port);

	neighbour = find_neighbour(hop) ?: add_neighbour(hop);
	if (!neighbour || neighbour->end + MAX_FRAGMENTS > MAX_HELD)
		return -EAGAIN;
	if (lwip_port_now() < neighbour->unreachable_until)
		return -EHOSTUNREACH;
	return hold_datagram(neighbour, pcb, data, to, port);
}

static void empty(struct neighbour *neighbour)
{
	while (neighbour->first < neighbour->end) {
		struct pbuf *packet = neighbour->packets[neighbour->first++];

		datagrams_unsent += ends_datagram(packet->payload);
		free_packet(packet);
	}
	neighbour->first = neighbour->end = 0;
	wake_datagram_senders();
}

static void release(struct neighbour *neighbour)
{
	neighbour->requests = 0;
	while (neighbour->first < neighbour->end) {
		struct pbuf *packet = neighbour->packets[neighbour->first];

		if (lwip_port_congested())
			return;
		etharp_output(netif_default, packet, &neighbour->address);
		free_packet(packet);
		neighbour->first++;
	}
	empty(neighbour);
}

void serve_neighbours(void)
{
	uint64_t now = lwip_port_now();

	for_each_neighbour(each) {
		if (!each->end)
			continue;
		if (is_resolved(each->address)) {
			release(each);
		} else if (now < each->next_request) {
			/* The answer may still come. */
		} else if (each->requests < REQUESTS) {
			ask(each);
		} else {
			each->unreachable_until = now + UNREACHABLE_MS;
			empty(each);
		}
	}
	lwip_port_flush();
}

void drop_held_packets(void)
{
	for_each_neighbour(each)
		empty(each);
}
