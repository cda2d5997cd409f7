// SPDX-License-Identifier: BSD-2-Clause
/*
 * Takes all that a role is given, and spins where the audit can look at it. Any
 * slices that are named go to an interrupt handler.
 */
#include <capio/steps.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	struct capio *device;

	if (argc < 3 || argc > 3 + CAPIO_HANDLER_SLICES)
		errx(EXIT_FAILURE, "usage: capio-hold DEVICE ROLE [SLICE...]");
	device = capio_open(argv[1], argv[2]);
	if (!device ||
	    (argc > 3 && capio_step_handler(device, (const char **)argv + 3)))
		errx(EXIT_FAILURE, "%s", capio_error());
	puts("capio-hold: ready");
	fflush(stdout);
	for (;;)
		;
}
