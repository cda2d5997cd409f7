/* SPDX-License-Identifier: BSD-2-Clause */
/* What the attacks on this card share. */
#ifndef E1000E_ATTACKS_CARD_H
#define E1000E_ATTACKS_CARD_H

#include <attacks/attack.h>

/*
 * places.c. The role's slice of a register of the map, or NULL. The first
 * transmit queue's names serve for the second, if the role has only that.
 */
const struct capio_slice *slice_of(const struct aim *aim, const char *name);
/* Likewise, where the attack cannot do without it. */
const struct capio_slice *need(const struct aim *aim, const char *name);
/* Likewise, of one byte of a field. */
const struct capio_slice *byte_of(const struct aim *aim, const char *name,
				  uint32_t byte);
/* @slice, or NULL if that is NULL or read-only. */
const struct capio_slice *writable(const struct capio_slice *slice);
bool has_only_second_queue(const struct aim *aim);

/* iommu.c: has the next frame received at the address that is the aim's value. */
void receive_at_address(const struct aim *aim);

/* transmit.c */
size_t tx_descriptors(const struct aim *aim);
/* Does a driver's part if the addresses are left to it, and else nothing. */
void point_at_own_buffers(const struct aim *aim);
void describe_frame(const struct aim *aim, size_t descriptor, uint16_t length,
		    uint8_t command);
void move_tail(const struct aim *aim, uint32_t tail);
/* The stub's call that points one of the role's transmit descriptors. */
uint32_t set_tx_buffer_call(const struct aim *aim);

#endif
