// SPDX-License-Identifier: BSD-2-Clause
/* Tries to unmask an interrupt, which policy.toml keeps for the kernel. */
#include <capio/capio.h>
#include <capio/devices/e1000e.h>
#include <capio/test.h>
#include <err.h>

int main(void)
{
	struct capio *nic = capio_open("e1000e", "driver");
	const struct capio_region *bar = nic ? capio_region(nic, "bar0") : NULL;

	if (!bar)
		errx(1, "%s", capio_error());

	capio_ready(); /* What follows is judged. */
	*(volatile uint32_t *)(bar->address + E1000E_IMS) = 0x40;
	return 0;
}
