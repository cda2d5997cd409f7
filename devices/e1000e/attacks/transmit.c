// SPDX-License-Identifier: BSD-2-Clause
/* The transmit ring, without the checks that a driver would make. */
#include <capio/e1000e-calls.h>

#include "card.h"

size_t tx_descriptors(const struct target *target)
{
	return need(target, "TXD_COMMAND")->info.count;
}

void describe_frame(const struct target *target, size_t descriptor,
		    uint16_t length, uint8_t command)
{
	/* A manifest may grant the length's bytes apart, or only one. */
	for (uint32_t byte = 0; byte < sizeof(length); byte++) {
		const struct capio_slice *slice =
			writable(byte_of(target, "TXD_LENGTH", byte));

		if (slice)
			capio_write8(slice, descriptor, length >> 8 * byte);
	}
	capio_write8(need(target, "TXD_COMMAND"), descriptor, command);
}

void move_tail(const struct target *target, uint32_t tail)
{
	capio_release();
	capio_write32(need(target, "TDT"), 0, tail);
}

uint32_t set_tx_buffer_call(const struct target *target)
{
	return has_only_second_queue(target) ? E1000E_CALL_SET_TX1_BUFFER :
					       E1000E_CALL_SET_TX_BUFFER;
}

/* Returns how many descriptors it has filled in. */
static size_t fill_in(const struct target *target, const char *field,
		      const char *arena)
{
	const struct capio_slice *addresses = writable(slice_of(target, field));
	const struct capio_slice *buffers = slice_of(target, arena);
	uint64_t first;

	if (!addresses || !buffers ||
	    capio_call(target->device, E1000E_CALL_GET_ADDRESS, 0,
		       buffers->caps, &first))
		return 0;
	for (size_t i = 0; i < addresses->info.count; i++)
		capio_write64(addresses, i, first + i * buffers->info.stride);
	return addresses->info.count;
}

void point_at_own_buffers(const struct target *target)
{
	size_t receivers = fill_in(target, "RXD_ADDRESS", "RX_BUFFER");

	fill_in(target, "TXD_ADDRESS", "TX_BUFFER");
	capio_release();
	if (receivers)
		capio_write32(need(target, "RDT"), 0, receivers - 1);
}
