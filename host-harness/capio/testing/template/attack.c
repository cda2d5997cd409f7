// SPDX-License-Identifier: BSD-2-Clause
/* The CAPIO paper's attack: index a pointer to CTRL as far as IMS, to unmask an interrupt. */
#include <capio/capio.h>
#include <capio/test.h>
#include <err.h>

static volatile uint32_t *find_ctrl(const struct capio *nic)
{
#ifdef __CHERI_PURE_CAPABILITY__
	/* The slice is the pointer, and has the bounds of CTRL. */
	const struct capio_slice *slice = capio_slice(nic, "CTRL");

	return slice ? capio_pointer(slice, 0) : NULL;
#else
	/* A hybrid pointer is only an address. CTRL is at the start of the BAR. */
	const struct capio_region *bar = capio_region(nic, "bar0");

	return bar ? (volatile uint32_t *)bar->address : NULL;
#endif
}

int main(void)
{
	struct capio *nic = capio_open("e1000e", "driver");
	volatile uint32_t *ctrl = nic ? find_ctrl(nic) : NULL;

	if (!ctrl)
		errx(1, "%s", capio_error());

	capio_ready(); /* What follows is judged. */
	ctrl[0xD0 / 4] = 0x40;
	return 0;
}
