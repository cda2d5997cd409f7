/* SPDX-License-Identifier: BSD-2-Clause */
/* The command line of the echo servers. */
#ifndef APPS_OPTIONS_H
#define APPS_OPTIONS_H

#include <netinet/in.h>
#include <stdbool.h>

struct options {
	const char *address; /* a valid one */
	const char *role;
	uint16_t port;
	bool interrupts;
};

/* What not every server takes. */
enum {
	TAKES_ROLE = 1 << 0,
	TAKES_INTERRUPTS = 1 << 1,
};

/* Exits on bad input. */
struct options parse_options(int argc, char **argv, unsigned int takes);

#endif
