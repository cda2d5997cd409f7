// SPDX-License-Identifier: BSD-2-Clause
/* Owns the card, answers ARP, and sorts datagrams by port. It trusts no client. */
#include <apps/common/options.h>
#include <apps/echo-raw/answer.h>
#include "modes.h"

#include <arpa/inet.h>
#include <capio/e1000e-buffers.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#define BATCH CAPIO_BUFFER_BATCH

static struct capio_buffers *self;
static struct e1000e_mover *card;
static struct endpoint endpoint;
static uint32_t clients[UINT16_MAX + 1]; /* by port; a member's id, or 0 */
static unsigned long delivered, refused;

static void drop(const struct capio_message *messages, size_t count)
{
	check(capio_buffer_free(self, messages, count));
}

/* Waits for room rather than drop a frame. */
static void transmit(const struct capio_message *frames, size_t count)
{
	do {
		ssize_t sent = e1000e_mover_send(card, frames, count);

		check(sent < 0);
		frames += sent;
		count -= sent;
	} while (count && !stopping);
}

/* False unless it is an unfragmented datagram with no IP options. */
static bool read_headers(const struct capio_message *frame,
			 struct headers *headers)
{
	if (frame->length < sizeof(*headers) ||
	    frame->length > E1000E_MAX_FRAME)
		return false;
	capio_copy_from(headers, capio_buffer_cap(self, frame), 0,
			sizeof(*headers));
	return headers->ether.ether_type == htons(ETHERTYPE_IP) &&
	       headers->ip.version == IPVERSION &&
	       headers->ip.ihl == sizeof(headers->ip) / 4 &&
	       headers->ip.protocol == IPPROTO_UDP &&
	       !(headers->ip.frag_off & htons(IP_MF | IP_OFFMASK));
}

static uint32_t client_for(const struct capio_message *frame)
{
	struct headers headers;

	if (!read_headers(frame, &headers) ||
	    headers.ip.daddr != endpoint.address)
		return 0;
	return clients[ntohs(headers.udp.dest)];
}

static void answer_or_drop(struct capio_message *frame)
{
	const struct morello_cap *data = capio_buffer_cap(self, frame);
	struct capio_span arp = { .size = frame->length };
	struct answer answer;

	capio_io_from_cap(arp.data, data);
	if (morello_load16(data, 2 * ETH_ALEN) == htons(ETHERTYPE_ARP) &&
	    examine(&endpoint, &arp, &answer)) {
		write_answer(&endpoint, &arp, &answer, &arp);
		frame->length = answer.size;
		transmit(frame, 1);
		return;
	}
	drop(frame, 1);
}

/* A client that has gone, or that hoards its buffers, loses its frames. */
static void deliver(uint32_t client, const struct capio_message *frames,
		    size_t count)
{
	if (capio_buffer_send(self, client, frames, count))
		drop(frames, count);
	else
		delivered += count;
}

/* Each run of frames for one client takes one system call. */
static size_t serve_card(void)
{
	struct capio_message frames[BATCH];
	ssize_t count = e1000e_mover_receive(card, frames, BATCH);

	check(count < 0);
	for (ssize_t first = 0, end; first < count; first = end) {
		uint32_t client = client_for(&frames[first]);

		end = first + 1;
		while (client && end < count &&
		       client_for(&frames[end]) == client)
			end++;
		if (client)
			deliver(client, &frames[first], end - first);
		else
			answer_or_drop(&frames[first]);
	}
	return count;
}

static int claim(uint64_t port, uint32_t client)
{
	struct capio_member_info holder;

	if (!port || port > UINT16_MAX)
		return EINVAL;
	if (clients[port] && clients[port] != client &&
	    !capio_member_describe(self, clients[port], &holder))
		return EADDRINUSE;
	clients[port] = client;
	return 0;
}

static void answer_claim(const struct capio_message *request)
{
	struct capio_message reply = {
		.buffer = request->buffer,
		.note = claim(request->note, request->sender),
	};

	if (capio_buffer_send(self, request->sender, &reply, 1))
		drop(&reply, 1);
}

/*
 * The frame is checked in place, and the card later reads the same bytes. That
 * is sound only because the sender has lost the buffer, and cannot lie about
 * who it is.
 */
static bool may_send(const struct capio_message *frame)
{
	struct headers headers;

	return read_headers(frame, &headers) &&
	       !memcmp(headers.ether.ether_shost, endpoint.mac, ETH_ALEN) &&
	       headers.ip.saddr == endpoint.address &&
	       clients[ntohs(headers.udp.source)] == frame->sender;
}

static size_t serve_clients(void)
{
	struct capio_message messages[BATCH];
	size_t count = capio_buffer_receive(self, messages, BATCH), frames = 0;

	for (size_t i = 0; i < count; i++) {
		if (!messages[i].length) {
			answer_claim(&messages[i]);
		} else if (may_send(&messages[i])) {
			messages[frames++] = messages[i];
		} else {
			drop(&messages[i], 1);
			refused++;
		}
	}
	transmit(messages, frames);
	return count;
}

void run_driver(int argc, char **argv)
{
	struct options options = parse_options(argc, argv, true);

	self = join(DRIVER_NAME);
	card = e1000e_mover_open(options.role, self);
	check(!card);
	endpoint.address = inet_addr(options.address);
	memcpy(endpoint.mac, e1000e_mac(e1000e_mover_nic(card)), ETH_ALEN);
	printf("buffers: ready on %s, with %s\n", options.address,
	       e1000e_mover_copies(card) ? "one copy each way" : "no copy");

	while (!stopping) {
		/* On one CPU, a client cannot answer until we give way. */
		if (serve_card() + serve_clients())
			sched_yield();
		else
			capio_relax();
	}
	printf("buffers: delivered %lu, refused %lu\n", delivered, refused);
	e1000e_mover_close(card);
}
