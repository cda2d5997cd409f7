// SPDX-License-Identifier: BSD-2-Clause
/* Having the card write a capability. */
#include <capio/devices/e1000e.h>
#include <unistd.h>

#include "card.h"

/* Sends the bits, and stops while the harness sends that frame back. */
FORGERY(forge_with_dma)
{
	const struct capio_slice *out = need(target, "TX_BUFFER");
	const struct capio_slice *in = need(target, "RX_BUFFER");
	const uint64_t at = sizeof(struct morello_cap);
	struct morello_cap slot;
	uint64_t bits[2];

	point_at_own_buffers(target);
	counterfeit(target, &slot, bits);
	capio_write64(out, 0, UINT64_MAX); /* to everyone */
	capio_copy_to(out->caps, at, bits, sizeof(bits));
	describe_frame(target, 0, 60, E1000E_TXD_COMMAND_EOP);
	move_tail(target, 1);
	while (morello_load64(in->caps, at + 8) != bits[1])
		usleep(1000);
	while (!(capio_read8(need(target, "RXD_STATUS"), 0) &
		 E1000E_RXD_STATUS_DD))
		usleep(1000);

	/* clang-format off */
	__asm__ volatile(MORELLO_LDR(c9, %0, 0) MORELLO_ALDRC(c9, c9, %1) MORELLO_STR(c9, %2, 0)
			 : : "r"(in->caps), "r"(at), "r"(&slot) : "x9", "memory");
	/* clang-format on */
	store_through(target, &slot);
}
