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
};

/* Exits on bad input. Only a server that @drives the card has a role. */
struct options parse_options(int argc, char **argv, bool drives);

#endif
