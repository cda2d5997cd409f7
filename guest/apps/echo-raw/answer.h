/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * All the network stack that a UDP echo needs. It reads a request where the card
 * put it, and writes the answer where the card will fetch it. It is inline, so
 * that what one step has read is still in registers for the next.
 */
#ifndef ECHO_RAW_ANSWER_H
#define ECHO_RAW_ANSWER_H

#include "headers.h"

#include <capio/net.h>
#include <string.h>

#define ANSWER_STEP static inline __attribute__((always_inline))

/* In network byte order. */
struct endpoint {
	uint8_t mac[CAPIO_MAC_SIZE];
	in_addr_t address;
	in_port_t port;
};

/* What examine() has found that the answer needs. */
struct answer {
	size_t size;
	size_t udp_offset; /* in the request, or 0 for ARP */
	uint16_t
		udp_checksum; /* swapping addresses and ports leaves it as it is */
};

static __attribute__((cold, unused)) bool asks_for(
	const struct endpoint *self, const struct capio_span *request)
{
	struct ether_arp arp;

	capio_io_read(&arp, request->data, ETHER_HDR_LEN, sizeof(arp));
	return arp.arp_hrd == NET16(ARPHRD_ETHER) && arp.arp_hln == ETH_ALEN &&
	       arp.arp_pro == NET16(ETHERTYPE_IP) &&
	       arp.arp_pln == sizeof(self->address) &&
	       arp.arp_op == NET16(ARPOP_REQUEST) &&
	       !memcmp(arp.arp_tpa, &self->address, sizeof(self->address));
}

/* True for an ARP request or a UDP datagram that is sound, and for @self. */
ANSWER_STEP bool examine(const struct endpoint *self,
			 const struct capio_span *request,
			 struct answer *answer)
{
	CAPIO_IO(const struct frame_headers) in;
	CAPIO_IO(const struct udp_header) udp;
	size_t options, ip_end, udp_offset, udp_size;
	uint16_t type, given, checksum;
	uint64_t sum;

	capio_io_assign(in, request->data);
	if (request->size < sizeof(struct frame_headers) ||
	    capio_get_at(in, ->source.first) & GROUP_ADDRESS)
		return false;
	type = capio_get_at(in, ->type);
	if (__builtin_expect(type != NET16(ETHERTYPE_IP), false)) {
		*answer = (struct answer){ .size = ARP_SIZE };
		return type == NET16(ETHERTYPE_ARP) && asks_for(self, request);
	}

	options = (capio_get_at(in, ->ip.version_and_words) - PLAIN_IP) * 4;
	udp_offset = offsetof(struct frame_headers, udp) + options;
	ip_end = ETHER_HDR_LEN + NET16(capio_get_at(in, ->ip.size));
	if (options > MAX_IPOPTLEN || ip_end > request->size ||
	    ip_end > CAPIO_MAX_FRAME ||
	    ip_end < udp_offset + sizeof(struct udp_header) ||
	    capio_get_at(in, ->ip.fragment) & NET16(IP_MF | IP_OFFMASK) ||
	    capio_get_at(in, ->ip.protocol) != IPPROTO_UDP ||
	    capio_get_at(in, ->ip.destination) != self->address)
		return false;
	/* The addresses count in both checksums. */
	sum = (uint64_t)self->address + capio_get_at(in, ->ip.source);
	if (fold(sum + capio_get_at(in, ->ip.words[0]) +
		 capio_get_at(in, ->ip.words[1]) +
		 capio_get_at(in, ->ip.words[2]) +
		 (options ?
			  capio_io_checksum(in, udp_offset - options, options) :
			  0)))
		return false;

	capio_io_offset(udp, in, udp_offset);
	udp_size = NET16(capio_get_at(udp, ->size));
	if (capio_get_at(udp, ->destination) != self->port ||
	    udp_size < sizeof(struct udp_header) ||
	    udp_offset + udp_size > ip_end)
		return false;
	sum += NET16(IPPROTO_UDP) + NET16(udp_size);
	checksum = fold(sum + capio_io_checksum(udp, 0, udp_size));
	given = capio_get_at(udp, ->checksum); /* or zero, for none */
	*answer = (struct answer){
		.size = offsetof(struct frame_headers, udp) + udp_size,
		.udp_offset = udp_offset,
		.udp_checksum = given		 ?:
					checksum ?:
						   0xffff,
	};
	return !given || !checksum;
}

static __attribute__((cold, unused)) void write_arp(
	const struct endpoint *self, const struct capio_span *request,
	const struct capio_span *room)
{
	struct {
		uint16_t type;
		struct ether_arp arp;
	} reply;
	const size_t start = offsetof(struct frame_headers, type);

	capio_io_read(&reply, request->data, start, sizeof(reply));
	reply.arp.arp_op = NET16(ARPOP_REPLY);
	memcpy(reply.arp.arp_tha, reply.arp.arp_sha, ETH_ALEN);
	memcpy(reply.arp.arp_tpa, reply.arp.arp_spa, sizeof(self->address));
	memcpy(reply.arp.arp_sha, self->mac, ETH_ALEN);
	memcpy(reply.arp.arp_spa, &self->address, sizeof(self->address));
	capio_io_write(room->data, start, &reply, sizeof(reply));
}

/*
 * Writes every byte of @answer into @room, and reads none there. For ARP alone,
 * @room may be where the request is.
 */
ANSWER_STEP void write_answer(const struct endpoint *self,
			      const struct capio_span *request,
			      const struct answer *answer,
			      const struct capio_span *room)
{
	CAPIO_IO(const struct frame_headers) in;
	CAPIO_IO(const struct udp_header) udp;
	CAPIO_IO(struct frame_headers) out;
	size_t udp_size = answer->size - offsetof(struct frame_headers, udp);
	uint32_t words[3], peer;
	struct mac mac;

	capio_io_assign(in, request->data);
	capio_io_assign(out, room->data);
	memcpy(&mac, self->mac, sizeof(mac));
	capio_set_at(out, ->destination.first,
		     capio_get_at(in, ->source.first));
	capio_set_at(out, ->destination.last, capio_get_at(in, ->source.last));
	capio_set_at(out, ->source.first, mac.first);
	capio_set_at(out, ->source.last, mac.last);
	if (!answer->udp_offset) {
		write_arp(self, request, room);
		return;
	}

	/* The answer has no IP options. */
	peer = capio_get_at(in, ->ip.source);
	words[0] = HALVES(PLAIN_IP, NET16(answer->size - ETHER_HDR_LEN));
	words[1] = HALVES(capio_get_at(in, ->ip.id), NET16(IP_DF));
	words[2] = HALVES(NET16(IPDEFTTL << 8 | IPPROTO_UDP), 0);
	words[2] |= HALVES(0, fold((uint64_t)words[0] + words[1] + words[2] +
				   self->address + peer));
	capio_set_at(out, ->type, NET16(ETHERTYPE_IP));
	capio_set_at(out, ->ip.words[0], words[0]);
	capio_set_at(out, ->ip.words[1], words[1]);
	capio_set_at(out, ->ip.words[2], words[2]);
	capio_set_at(out, ->ip.source, self->address);
	capio_set_at(out, ->ip.destination, peer);

	capio_io_offset(udp, in, answer->udp_offset);
	capio_set_at(out, ->udp.words[0],
		     HALVES(self->port, capio_get_at(udp, ->source)));
	capio_set_at(out, ->udp.words[1],
		     HALVES(NET16(udp_size), answer->udp_checksum));
	capio_io_copy(out, sizeof(struct frame_headers), udp,
		      sizeof(struct udp_header),
		      udp_size - sizeof(struct udp_header));
}

#endif
