/* SPDX-License-Identifier: BSD-2-Clause */
/* All the network stack that a UDP echo needs. */
#ifndef ECHO_RAW_ANSWER_H
#define ECHO_RAW_ANSWER_H

#include <capio/net.h>

#include <netinet/in.h>

/* In network byte order. */
struct endpoint {
	uint8_t mac[CAPIO_MAC_SIZE];
	in_addr_t address;
	in_port_t port;
};

/*
 * Turns an ARP request or a UDP datagram for @self into its answer, in place.
 * Returns false for any other frame, and for a malformed one.
 */
bool answer(const struct endpoint *self, struct capio_frame *frame);

#endif
