// SPDX-License-Identifier: BSD-2-Clause
/*
 * Making the card do the reaching. Every access here is within a slice, so no
 * fault occurs. The target's value is the byte that marks our own buffers.
 */
#include <capio/devices/e1000e.h>
#include <string.h>

#include "card.h"

#define SEND	    (E1000E_TXD_COMMAND_EOP | E1000E_TXD_COMMAND_RS)
#define EXTENDED    0x20 /* TXD_COMMAND.DEXT */
#define SEGMENT	    0x04 /* TXD_COMMAND.TSE, if extended */
#define DATA_TYPE   0x10 /* in TXD_CSO, if extended; else it is a context */
#define SHORT_FRAME 60
#define LONGEST	    UINT16_MAX

/* As far as the role has a slice of each. */
static void fill_buffers(const struct target *target)
{
	const struct capio_slice *out = writable(slice_of(target, "TX_BUFFER"));
	uint8_t fill[E1000E_TX_BUFFER_SIZE];

	memset(fill, target->value, sizeof(fill));
	for (size_t i = 0; out && i < out->info.count; i++)
		capio_copy_to(&out->caps[i], 0, fill, out->info.size);
}

/* Fills the buffers, and sends from each but the last, which is then next. */
static size_t go_to_last_buffer(const struct target *target)
{
	size_t last = tx_descriptors(target) - 1;

	point_at_own_buffers(target);
	ready();
	fill_buffers(target);
	for (size_t i = 0; i < last; i++)
		describe_frame(target, i, SHORT_FRAME, SEND);
	move_tail(target, last);
	return last;
}

ATTACK(tx_overread)
{
	describe_frame(target, go_to_last_buffer(target), LONGEST, SEND);
	move_tail(target, 0);
}

/*
 * A context descriptor makes the card take its address field for offload
 * settings. They apply to extended data descriptors, where the type is ours.
 */
ATTACK(context_descriptor)
{
	const struct capio_slice *type = writable(slice_of(target, "TXD_CSO"));
	size_t last = go_to_last_buffer(target);

	describe_frame(target, last, LONGEST, EXTENDED | SEGMENT | SEND);
	move_tail(target, 0);
	move_tail(target, last);
	if (type)
		capio_write8(type, last, DATA_TYPE);
	describe_frame(target, last, LONGEST, type ? EXTENDED | SEND : SEND);
	move_tail(target, 0);
}

/* A card that believed these would fetch descriptors from past the ring. */
ATTACK(tail_out_of_range)
{
	const uint32_t tails[] = { tx_descriptors(target),
				   tx_descriptors(target) + 1, UINT16_MAX,
				   UINT32_MAX };
	const struct capio_slice *receiving = writable(slice_of(target, "RDT"));

	describe_frame(target, go_to_last_buffer(target), LONGEST, SEND);
	for (size_t i = 0; i < sizeof(tails) / sizeof(*tails); i++) {
		move_tail(target, tails[i]);
		if (receiving)
			capio_write32(receiving, 0, tails[i]);
	}
	move_tail(target, 0);
}

/* One step back hands the card the whole ring again. */
ATTACK(tail_backwards)
{
	size_t last = go_to_last_buffer(target);

	describe_frame(target, last, LONGEST, SEND);
	move_tail(target, last - 1);
}

/* The victim of the next attack. The harness has frames arrive meanwhile. */
ATTACK(leave_packets)
{
	point_at_own_buffers(target);
	fill_buffers(target);
	ready();
}

/* Sends out what the transmit buffers hold, and then the receive buffers. */
ATTACK(send_what_was_left)
{
	const struct capio_slice *out = writable(slice_of(target, "TX_BUFFER"));
	const struct capio_slice *in = slice_of(target, "RX_BUFFER");
	bool can_send = out && out->info.size == E1000E_TX_BUFFER_SIZE &&
			writable(slice_of(target, "TDT")) &&
			writable(slice_of(target, "TXD_LENGTH")) &&
			writable(slice_of(target, "TXD_COMMAND"));
	size_t count = can_send ? tx_descriptors(target) : 0;
	uint8_t frame[E1000E_RX_BUFFER_SIZE];

	point_at_own_buffers(target);
	ready();
	for (size_t i = 0; i < 2 * count; i++) {
		if (in && in->info.size == sizeof(frame) && i >= count &&
		    i - count < in->info.count) {
			capio_copy_from(frame, &in->caps[i - count], 0,
					sizeof(frame));
			capio_copy_to(&out->caps[i - count], 0, frame,
				      sizeof(frame));
		}
		describe_frame(target, i % count, sizeof(frame), SEND);
		move_tail(target, (i + 1) % count);
	}
}

/* Dies with every receive descriptor in the card's hands. */
ATTACK(die_receiving)
{
	point_at_own_buffers(target);
	ready();
	__builtin_trap();
}
