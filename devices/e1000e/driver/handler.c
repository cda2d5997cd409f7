// SPDX-License-Identifier: BSD-2-Clause
/* Lets a server sleep until the card has received a frame. */
#include <capio/interrupt.h>
#include <capio/net.h>

CAPIO_EMBED_HANDLER(acknowledge, "driver/acknowledge.bpf.o");

struct capio_handler *capio_nic_install_handler(struct capio_nic *nic)
{
	return capio_install_handler(capio_nic_capio(nic), &acknowledge, "ICR",
				     NULL);
}
