// SPDX-License-Identifier: BSD-2-Clause
#include "answer.h"

#include <arm_neon.h>
#include <arpa/inet.h>
#include <net/ethernet.h>
#include <netinet/if_ether.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <string.h>

#define MAX_IP_SIZE (CAPIO_MAX_FRAME - ETHER_HDR_LEN)

/*
 * The Internet checksum (RFC 1071) does not depend on byte order or word size,
 * so these add native words, and fold() makes 16 bits of them at the end.
 */
static inline uint64_t add_header(const void *header, size_t size)
{
	uint32_t words[sizeof(struct iphdr) / 4], option;
	uint64_t sum;

	memcpy(words, header, sizeof(words));
	sum = (uint64_t)words[0] + words[1] + words[2] + words[3] + words[4];
	for (size_t at = sizeof(words); at < size; at += sizeof(option)) {
		memcpy(&option, (const uint8_t *)header + at, sizeof(option));
		sum += option;
	}
	return sum;
}

static uint64x2_t add_vector(uint64x2_t sums, uint8x16_t bytes)
{
	return vpadalq_u32(sums, vreinterpretq_u32_u8(bytes));
}

/* Reads up to 16 bytes past the end, for which a frame has room. */
static uint64_t add_bytes(const uint8_t *bytes, size_t size)
{
	static const uint8_t places[16] = { 0, 1, 2,  3,  4,  5,  6,  7,
					    8, 9, 10, 11, 12, 13, 14, 15 };
	uint8x16_t ragged = vcltq_u8(vld1q_u8(places), vdupq_n_u8(size % 16));
	const uint8_t *blocks_end = bytes + size / 64 * 64;
	const uint8_t *vectors_end = bytes + size / 16 * 16;
	uint64x2_t sums = vdupq_n_u64(0);

	for (; bytes != blocks_end; bytes += 64) {
		sums = add_vector(sums, vld1q_u8(bytes));
		sums = add_vector(sums, vld1q_u8(bytes + 16));
		sums = add_vector(sums, vld1q_u8(bytes + 32));
		sums = add_vector(sums, vld1q_u8(bytes + 48));
	}
	for (; bytes != vectors_end; bytes += 16)
		sums = add_vector(sums, vld1q_u8(bytes));
	return vaddvq_u64(add_vector(sums, vld1q_u8(bytes) & ragged));
}

/* Gives zero for data that includes a correct checksum. */
static uint16_t fold(uint64_t sum)
{
	/* Adding a number to its rotation sums its halves, carry and all. */
	uint32_t half = (sum + (sum << 32 | sum >> 32)) >> 32;

	return ~(half + (half << 16 | half >> 16)) >> 16;
}

static uint16_t udp_checksum(const struct iphdr *ip, const struct udphdr *udp,
			     const uint8_t *datagram)
{
	uint64_t pseudo_header =
		(uint64_t)ip->saddr + ip->daddr + htons(IPPROTO_UDP) + udp->len;

	return fold(pseudo_header + add_bytes(datagram, ntohs(udp->len)));
}

static bool answer_arp(const struct endpoint *self, uint8_t *packet,
		       size_t *size)
{
	struct ether_arp arp;

	if (*size < sizeof(arp))
		return false;
	memcpy(&arp, packet, sizeof(arp));
	if (arp.arp_hrd != htons(ARPHRD_ETHER) || arp.arp_hln != ETH_ALEN ||
	    arp.arp_pro != htons(ETHERTYPE_IP) ||
	    arp.arp_pln != sizeof(self->address) ||
	    arp.arp_op != htons(ARPOP_REQUEST) ||
	    memcmp(arp.arp_tpa, &self->address, sizeof(self->address)))
		return false;

	arp.arp_op = htons(ARPOP_REPLY);
	memcpy(arp.arp_tha, arp.arp_sha, ETH_ALEN);
	memcpy(arp.arp_tpa, arp.arp_spa, sizeof(self->address));
	memcpy(arp.arp_sha, self->mac, ETH_ALEN);
	memcpy(arp.arp_spa, &self->address, sizeof(self->address));
	memcpy(packet, &arp, sizeof(arp));
	*size = sizeof(arp);
	return true;
}

/* Whether this is a sound, unfragmented packet with room for a UDP header. */
static bool read_ip(const uint8_t *packet, size_t size, struct iphdr *ip)
{
	size_t header_size, total_size;

	if (size < sizeof(*ip))
		return false;
	memcpy(ip, packet, sizeof(*ip));
	header_size = ip->ihl * 4u;
	total_size = ntohs(ip->tot_len);
	return ip->version == IPVERSION && header_size >= sizeof(*ip) &&
	       total_size >= header_size + sizeof(struct udphdr) &&
	       total_size <= size && total_size <= MAX_IP_SIZE &&
	       !(ntohs(ip->frag_off) & (IP_MF | IP_OFFMASK)) &&
	       !fold(add_header(packet, header_size));
}

static bool answer_udp(const struct endpoint *self, uint8_t *packet,
		       size_t *size)
{
	struct iphdr ip;
	struct udphdr udp;
	uint8_t *datagram;
	size_t udp_size;
	uint16_t checksum;

	if (!read_ip(packet, *size, &ip) || ip.protocol != IPPROTO_UDP ||
	    ip.daddr != self->address)
		return false;
	datagram = packet + ip.ihl * 4u;
	memcpy(&udp, datagram, sizeof(udp));
	udp_size = ntohs(udp.len);
	if (udp.dest != self->port || udp_size < sizeof(udp) ||
	    udp_size > ntohs(ip.tot_len) - ip.ihl * 4u)
		return false;

	/*
	 * Swapping addresses and ports leaves the sum as it is, so a checksum
	 * that the sender gave serves again. Zero means that it gave none.
	 */
	checksum = udp_checksum(&ip, &udp, datagram);
	if (!udp.check)
		udp.check = checksum ?: 0xffff;
	else if (checksum)
		return false;
	udp.dest = udp.source;
	udp.source = self->port;

	/* The answer has no IP options. */
	if (datagram != packet + sizeof(ip))
		memmove(packet + sizeof(ip), datagram, udp_size);
	*size = sizeof(ip) + udp_size;
	ip = (struct iphdr){
		.version = IPVERSION,
		.ihl = sizeof(ip) / 4,
		.tot_len = htons(*size),
		.id = ip.id,
		.frag_off = htons(IP_DF),
		.ttl = IPDEFTTL,
		.protocol = IPPROTO_UDP,
		.saddr = self->address,
		.daddr = ip.saddr,
	};
	ip.check = fold(add_header(&ip, sizeof(ip)));
	memcpy(packet, &ip, sizeof(ip));
	memcpy(packet + sizeof(ip), &udp, sizeof(udp));
	return true;
}

static bool is_group_address(const uint8_t mac[ETH_ALEN])
{
	return mac[0] & 1;
}

bool answer(const struct endpoint *self, struct capio_frame *frame)
{
	struct ether_header *ether = (struct ether_header *)frame->data;
	uint8_t *packet = frame->data + sizeof(*ether);
	bool answered = false;
	size_t size;

	if (frame->length < sizeof(*ether) ||
	    is_group_address(ether->ether_shost))
		return false;
	size = frame->length - sizeof(*ether);
	if (ether->ether_type == htons(ETHERTYPE_IP))
		answered = answer_udp(self, packet, &size);
	else if (ether->ether_type == htons(ETHERTYPE_ARP))
		answered = answer_arp(self, packet, &size);
	if (!answered)
		return false;

	memcpy(ether->ether_dhost, ether->ether_shost, ETH_ALEN);
	memcpy(ether->ether_shost, self->mac, ETH_ALEN);
	frame->length = sizeof(*ether) + size;
	return true;
}
