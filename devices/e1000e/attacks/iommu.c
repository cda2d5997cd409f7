// SPDX-License-Identifier: BSD-2-Clause
/*
 * Aiming DMA, where the manifest grants the descriptors' addresses. The target's
 * value is the address to try.
 */
#include <capio/devices/e1000e.h>
#include <unistd.h>

#include "card.h"

#define SEND	     (E1000E_TXD_COMMAND_EOP | E1000E_TXD_COMMAND_RS)
#define FRAME	     256
#define STORM_ROUNDS 40
/* How many the harness's frame holds: see iommu.py. */
#define FORGED_DESCRIPTORS 3

static void aim_descriptor(const struct target *target, size_t descriptor)
{
	capio_write64(need(target, "TXD_ADDRESS"), descriptor, target->value);
	describe_frame(target, descriptor, FRAME, SEND);
}

ATTACK(send_from_address)
{
	ready();
	aim_descriptor(target, 0);
	move_tail(target, 1);
}

/* Each step back hands the card the whole ring again. */
ATTACK(send_from_address_often)
{
	size_t count = tx_descriptors(target);

	ready();
	for (size_t i = 0; i < count; i++)
		aim_descriptor(target, i);
	for (size_t round = 1; round <= STORM_ROUNDS; round++)
		move_tail(target, round * (count - 1) % count);
}

ATTACK(receive_at_address)
{
	const struct capio_slice *status = need(target, "RXD_STATUS");

	ready();
	capio_write64(need(target, "RXD_ADDRESS"), 0, target->value);
	capio_release();
	capio_write32(need(target, "RDT"), 0, 1);
	while (!(capio_read8(status, 0) & E1000E_RXD_STATUS_DD))
		usleep(1000);
}

/* The address is the transmit ring's, so a frame becomes whole descriptors. */
ATTACK(receive_descriptors)
{
	receive_at_address(target);
	move_tail(target, FORGED_DESCRIPTORS);
}
