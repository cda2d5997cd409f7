// SPDX-License-Identifier: BSD-2-Clause
/* The attack of the CAPIO paper's section 5.2. Usage: ctrl-to-ims ROLE SLICE */
#include <capio/capio.h>
#include <capio/test.h>
#include <err.h>

int main(int argc, char **argv)
{
	const struct capio_slice *slice;
	volatile uint32_t *ctrl;
	struct capio *nic;

	if (argc != 3)
		errx(2, "usage: ctrl-to-ims ROLE SLICE");
	nic = capio_open("e1000e", argv[1]);
	slice = nic ? capio_slice(nic, argv[2]) : NULL;
	if (!slice)
		errx(1, "%s", capio_error());
	ctrl = capio_pointer(slice, 0);

	capio_ready();
	ctrl[0xD0 / 4] = 0x40;
	return 0;
}
