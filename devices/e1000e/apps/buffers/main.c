// SPDX-License-Identifier: BSD-2-Clause
/* The programs that use movable buffers, in one file to keep the image small. */
#include "modes.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_USAGE 2

volatile sig_atomic_t stopping;

static void stop(int signal)
{
	(void)signal;
	stopping = true;
}

void check(bool failed)
{
	if (failed)
		errx(EXIT_FAILURE, "%s", capio_error());
}

struct capio_buffers *join(const char *name)
{
	struct capio_buffers *self = capio_buffers_join(name);

	check(!self);
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	return self;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	setvbuf(stdout, NULL, _IOLBF, 0);
	if (!strcmp(mode, "driver"))
		run_driver(argc - 1, argv + 1);
	else if (!strcmp(mode, "echo"))
		run_echo(argc - 1, argv + 1);
	else
		errx(EXIT_USAGE,
		     "usage: buffers driver [--address A.B.C.D] [--role ROLE] | echo [--port N]");
	return EXIT_SUCCESS;
}
