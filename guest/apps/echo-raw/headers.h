/* SPDX-License-Identifier: BSD-2-Clause */
/* Ethernet, IPv4 and UDP headers, in fields that one access can move. */
#ifndef ECHO_RAW_HEADERS_H
#define ECHO_RAW_HEADERS_H

#include <net/ethernet.h>
#include <netinet/if_ether.h>
#include <netinet/in.h>
#include <netinet/ip.h>
#include <stdint.h>

/* To or from network byte order. htons() is a call in some C libraries. */
#define NET16(value) __builtin_bswap16(value)

/* The word that has two fields of 16 bits, in that order. */
#define HALVES(first, second) ((first) | (uint32_t)(second) << 16)

#define GROUP_ADDRESS 1 /* in an address's first byte */
#define ARP_SIZE      (ETHER_HDR_LEN + sizeof(struct ether_arp))
#define PLAIN_IP      (IPVERSION << 4 | sizeof(struct ip_header) / 4)

struct mac {
	uint32_t first;
	uint16_t last;
} __attribute__((packed));

struct ip_header {
	union {
		struct {
			uint8_t version_and_words, service;
			uint16_t size, id, fragment;
			uint8_t ttl, protocol;
			uint16_t checksum;
		};
		uint32_t words[3];
	};
	uint32_t source, destination;
} __attribute__((packed));

struct udp_header {
	union {
		struct {
			uint16_t source, destination, size, checksum;
		};
		uint32_t words[2];
	};
} __attribute__((packed));

/* In a request, IP options may come before the UDP header. */
struct frame_headers {
	struct mac destination, source;
	uint16_t type;
	struct ip_header ip;
	struct udp_header udp;
} __attribute__((packed));

_Static_assert(sizeof(struct frame_headers) == ARP_SIZE,
	       "one check of a frame's size serves UDP and ARP");

/*
 * The Internet checksum (RFC 1071) does not depend on byte order or word size,
 * so native words are added, and this makes 16 bits of them. It gives zero for
 * data that includes a correct checksum.
 */
static inline uint16_t fold(uint64_t sum)
{
	/* Adding a number to its rotation sums its halves, carry and all. */
	uint32_t half = (sum + (sum << 32 | sum >> 32)) >> 32;

	return ~(half + (half << 16 | half >> 16)) >> 16;
}

#endif
