// SPDX-License-Identifier: BSD-2-Clause
/*
 * lwIP's network interface, on any driver of <capio/net.h>.
 *
 * Frames go out through a queue, so that one doorbell serves many, and wait
 * there while the ring is full. Meanwhile we take no frames in, so pressure
 * passes to the sender and no answer is lost.
 */
#include "port.h"

#include <errno.h>
#include <inttypes.h>
#include <lwip/etharp.h>
#include <lwip/init.h>
#include <lwip/priv/tcp_priv.h>
#include <lwip/stats.h>
#include <lwip/timeouts.h>
#include <netif/ethernet.h>
#include <string.h>

#define MTU	    1500
#define ROUTER_HOST 2
/* ARP, or IP with an empty datagram. lwIP's ARP does not check the length. */
#define SHORTEST_FRAME 42
/* Frames that one poll takes, so that a flood cannot starve its caller. */
#define BATCH 32
/* A datagram, and the request that renews its ARP entry */
#define LONGEST_BURST (MAX_FRAGMENTS + 1)
#define QUEUE_SIZE    128
/* Under emulation, reading the counter costs more than a look at the ring. */
#define LOOKS_BETWEEN_CLOCKS 64

_Static_assert(sizeof(struct capio_frame) == PBUF_POOL_BUFSIZE,
	       "a pool buffer must be one frame");

static struct capio_nic *nic;
static struct netif interface;
static bool refill_owed;

static struct {
	size_t first, end; /* of those that the card has yet to take */
	bool refused;	   /* lwIP holds segments that found no room here */
	struct capio_frame frames[QUEUE_SIZE];
} queue;

static struct {
	uint64_t runts, oversized, no_buffer, queue_full;
} counters;

/* lwip_port_due() races on these, at the worst for one look too many. */
static struct {
	volatile unsigned int looks;
	volatile uint64_t next_run;
	volatile bool due;
} timers;

/* A write to the card is slow, so this one waits until the answer has gone. */
static void refill(void)
{
	if (refill_owed)
		capio_nic_refill(nic);
	refill_owed = false;
}

void lwip_port_flush(void)
{
	if (!queue.end)
		return;
	queue.first += capio_nic_send_counted(nic, &queue.frames[queue.first],
					      queue.end - queue.first);
	if (queue.first == queue.end)
		queue.first = queue.end = 0;
	refill();
}

bool lwip_port_congested(void)
{
	if (queue.end > QUEUE_SIZE - LONGEST_BURST)
		lwip_port_flush();
	return queue.end > QUEUE_SIZE - LONGEST_BURST;
}

static err_t transmit(struct netif *netif, struct pbuf *packet)
{
	struct capio_frame *frame;
	uint8_t *to;

	(void)netif;
	if (packet->tot_len > CAPIO_MAX_FRAME)
		return ERR_VAL;
	if (queue.end == QUEUE_SIZE)
		lwip_port_flush();
	if (queue.end == QUEUE_SIZE) {
		counters.queue_full++;
		queue.refused = true;
		return ERR_MEM;
	}
	frame = &queue.frames[queue.end++];
	frame->length = packet->tot_len;
	for (to = frame->data; packet; to += packet->len, packet = packet->next)
		capio_copy_bytes(to, packet->payload, packet->len);
	return ERR_OK;
}

/* The ring must keep moving: acknowledgements and timers free buffers. */
static void discard_frame(void)
{
	struct capio_frame frame;

	counters.no_buffer += capio_nic_take(nic, &frame);
}

static void receive_frame(void)
{
	struct pbuf *packet = pbuf_alloc(PBUF_RAW, CAPIO_MAX_FRAME, PBUF_POOL);
	struct capio_frame *frame;

	refill_owed = true;
	if (!packet) {
		discard_frame();
		return;
	}
	frame = packet->payload;
	if (!capio_nic_take(nic, frame)) {
		/* The driver has counted a bad frame. */
	} else if (frame->length < SHORTEST_FRAME) {
		counters.runts++;
	} else if (frame->length > CAPIO_MAX_FRAME) {
		counters.oversized++;
	} else {
		packet->len = packet->tot_len = frame->length;
		if (tcp_tw_pcbs)
			port_end_time_wait(packet);
		ethernet_input(packet, &interface);
		return;
	}
	pbuf_free(packet);
}

static bool timers_due(void)
{
	if (++timers.looks % LOOKS_BETWEEN_CLOCKS == 0 &&
	    lwip_port_now() >= timers.next_run)
		timers.due = true;
	return timers.due;
}

static void run_timers(void)
{
	timers.due = false;
	sys_check_timeouts();
	/* A connection may start TCP's timer before lwIP's next is due. */
	timers.next_run = lwip_port_now() +
			  LWIP_MIN(sys_timeouts_sleeptime(), TCP_TMR_INTERVAL);
}

bool lwip_port_due(void)
{
	return timers_due() || capio_nic_pending(nic) ||
	       __atomic_load_n(&refill_owed, __ATOMIC_RELAXED) ||
	       __atomic_load_n(&queue.end, __ATOMIC_RELAXED) ||
	       __atomic_load_n(&queue.refused, __ATOMIC_RELAXED);
}

void lwip_port_poll(void)
{
	int taken = 0;

	lwip_port_flush();
	refill();
	if (queue.refused && !queue.end) {
		queue.refused = false;
		tcp_txnow();
	}
	for (; taken < BATCH && capio_nic_pending(nic); taken++) {
		if (lwip_port_congested())
			break;
		receive_frame();
	}
	lwip_port_flush();
	if (!taken || timers_due()) {
		run_timers();
		lwip_port_flush();
	}
}

static err_t set_up(struct netif *netif)
{
	memcpy(netif->name, "en", sizeof(netif->name));
	memcpy(netif->hwaddr, capio_nic_mac(nic), CAPIO_MAC_SIZE);
	netif->hwaddr_len = CAPIO_MAC_SIZE;
	netif->mtu = MTU;
	/* The link's loss needs no handling: frames wait, or are lost. */
	netif->flags = NETIF_FLAG_BROADCAST | NETIF_FLAG_ETHARP |
		       NETIF_FLAG_ETHERNET | NETIF_FLAG_IGMP |
		       NETIF_FLAG_LINK_UP;
	netif->output = etharp_output;
	netif->linkoutput = transmit;
	return ERR_OK;
}

int lwip_port_open(const char *role, const char *address)
{
	ip4_addr_t own, mask, router;

	if (inet_pton(AF_INET, address, &own) != 1)
		return capio_fail(EINVAL, "lwip: %s is not an IPv4 address",
				  address);
	IP4_ADDR(&mask, 255, 255, 255, 0);
	router.addr = (own.addr & mask.addr) | htonl(ROUTER_HOST);
	nic = capio_nic_open(role);
	if (!nic)
		return -1;
	lwip_init();
	tcp_ticks = 1; /* at 0, which means "not timing", it measures no RTT */
	netif_add(&interface, &own, &mask, &router, NULL, set_up,
		  ethernet_input);
	netif_set_default(&interface);
	netif_set_up(&interface);
	lwip_port_flush();
	return 0;
}

uint32_t lwip_port_address(void)
{
	return interface.ip_addr.addr;
}

int port_descriptor(void)
{
	return capio_nic_capio(nic)->fd;
}

bool port_has_unsent(void)
{
	return queue.end || lwip_stats.memp[MEMP_ARP_QUEUE]->used;
}

unsigned int port_queued_datagrams(void)
{
	unsigned int count = 0;

	for (size_t i = queue.first; i < queue.end; i++) {
		const struct eth_hdr *header = (void *)queue.frames[i].data;

		count += header->type == PP_HTONS(ETHTYPE_IP) &&
			 ends_datagram((const void *)(header + 1));
	}
	return count;
}

/* Those in TIME-WAIT are left out: they give way to new ones. */
static unsigned int connections(void)
{
	unsigned int count = 0;

	for (struct tcp_pcb *pcb = tcp_active_pcbs; pcb; pcb = pcb->next)
		count++;
	return count;
}

void lwip_port_report(FILE *to)
{
	const struct capio_nic_counters *card = capio_nic_counters(nic);
	const struct {
		const char *name;
		uint64_t value;
	} all[] = {
		{ "received", card->received },
		{ "sent", card->sent },
		{ "receive_errors", card->receive_errors },
		{ "runts", counters.runts },
		{ "oversized", counters.oversized },
		{ "no_buffer", counters.no_buffer },
		{ "ring_full", card->ring_full },
		{ "queue_full", counters.queue_full },
		{ "arp_drops", lwip_stats.etharp.drop },
		{ "ip_drops", lwip_stats.ip.drop },
		{ "fragment_drops", lwip_stats.ip_frag.drop },
		{ "icmp_drops", lwip_stats.icmp.drop },
		{ "udp_drops", lwip_stats.udp.drop },
		{ "tcp_drops", lwip_stats.tcp.drop },
		{ "connections", connections() },
		{ "buffers_held", lwip_stats.memp[MEMP_PBUF_POOL]->used },
		{ "segments_held", lwip_stats.memp[MEMP_TCP_SEG]->used },
	};

	for (size_t i = 0; i < LWIP_ARRAYSIZE(all); i++)
		fprintf(to, "%s%s=%" PRIu64, i ? " " : "", all[i].name,
			all[i].value);
	fputc('\n', to);
}
