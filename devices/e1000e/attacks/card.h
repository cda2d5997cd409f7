/* SPDX-License-Identifier: BSD-2-Clause */
/* What the attacks on this card share. */
#ifndef E1000E_ATTACKS_CARD_H
#define E1000E_ATTACKS_CARD_H

#include <capio/attack.h>

/*
 * places.c. The role's slice of a register of the map, or NULL. The first
 * transmit queue's names serve for the second, if the role has only that.
 */
const struct capio_slice *slice_of(const struct target *target,
				   const char *name);
/* Likewise, where the attack cannot do without it. */
const struct capio_slice *need(const struct target *target, const char *name);
/* Likewise, of one byte of a field. */
const struct capio_slice *byte_of(const struct target *target, const char *name,
				  uint32_t byte);
/* @slice, or NULL if that is NULL or read-only. */
const struct capio_slice *writable(const struct capio_slice *slice);
bool has_only_second_queue(const struct target *target);

/* iommu.c: has the next frame received at the address that is the target's value. */
void receive_at_address(const struct target *target);

/* transmit.c */
size_t tx_descriptors(const struct target *target);
/* Does a driver's part if the addresses are left to it, and else nothing. */
void point_at_own_buffers(const struct target *target);
void describe_frame(const struct target *target, size_t descriptor,
		    uint16_t length, uint8_t command);
void move_tail(const struct target *target, uint32_t tail);
/* The stub's call that points one of the role's transmit descriptors. */
uint32_t set_tx_buffer_call(const struct target *target);

#endif
