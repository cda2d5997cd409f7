// SPDX-License-Identifier: BSD-2-Clause
/* Takes all that a role is given, and spins where the audit can look at it. */
#include <capio/capio.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	struct capio *device;

	if (argc != 3)
		errx(EXIT_FAILURE, "usage: capio-hold DEVICE ROLE");
	device = capio_open(argv[1], argv[2]);
	if (!device)
		errx(EXIT_FAILURE, "%s", capio_error());
	puts("capio-hold: ready");
	fflush(stdout);
	for (;;)
		;
}
