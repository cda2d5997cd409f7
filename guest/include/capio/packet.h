/* SPDX-License-Identifier: BSD-2-Clause */
/* Capabilities for the packets that a driver and its compartments pass. */
#ifndef CAPIO_PACKET_H
#define CAPIO_PACKET_H

#include <capio/morello.h>

/* How many packets one call can lend. */
#define CAPIO_MAX_LOANS 4

#define CAPIO_READ  MORELLO_PERM_LOAD
#define CAPIO_WRITE MORELLO_PERM_STORE

/*
 * Makes @packet cover exactly @size bytes of the caller's own memory, with
 * @rights. Returns false if it cannot: from 16 KiB up, both ends must be
 * aligned. Pages do for less than 16 MiB.
 */
static inline bool capio_packet(struct morello_cap *packet, const void *memory,
				size_t size, uint32_t rights)
{
#ifdef __CHERI_PURE_CAPABILITY__
	packet->pointer = (void *)memory;
#else
	morello_get_ddc(packet);
#endif
	return morello_derive(packet, packet, (uintptr_t)memory, size,
			      rights | MORELLO_PERM_GLOBAL);
}

/*
 * Whether a loan, or the packet that a service was given, allows @rights on its
 * first @size bytes. @packet may be NULL.
 */
static inline bool capio_packet_allows(const struct morello_cap *packet,
				       size_t size, uint32_t rights)
{
	return packet && morello_tag(packet) &&
	       morello_length(packet) >= size &&
	       (morello_perms(packet) & rights) == rights;
}

#endif
