// SPDX-License-Identifier: BSD-2-Clause
/*
 * Takes all that a role is given, and spins where the audit can look at it. Any
 * slices that are named go to an interrupt handler.
 */
#include <capio/interrupt.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

CAPIO_EMBED_HANDLER(ignore, "apps/capio-hold/ignore.bpf.o");

int main(int argc, char **argv)
{
	const char *names[CAPIO_HANDLER_SLICES] = { 0 };
	struct capio *device;

	if (argc < 3 || argc > 3 + CAPIO_HANDLER_SLICES)
		errx(EXIT_FAILURE, "usage: capio-hold DEVICE ROLE [SLICE...]");
	for (int i = 3; i < argc; i++)
		names[i - 3] = argv[i];
	device = capio_open(argv[1], argv[2]);
	if (!device ||
	    (names[0] &&
	     !capio_install_handler(device, &ignore, names[0], names[1],
				    names[2], names[3], names[4], NULL)))
		errx(EXIT_FAILURE, "%s", capio_error());
	puts("capio-hold: ready");
	fflush(stdout);
	for (;;)
		;
}
