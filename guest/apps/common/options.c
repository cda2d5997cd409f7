// SPDX-License-Identifier: BSD-2-Clause
#include "options.h"

#include <arpa/inet.h>
#include <capio/capio.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>

#define EXIT_USAGE 2

static uint16_t parse_port(const char *text)
{
	char *end;
	long port = strtol(text, &end, 10);

	if (*end || port < 1 || port > UINT16_MAX)
		errx(EXIT_USAGE, "--port takes a number from 1 to %d",
		     UINT16_MAX);
	return port;
}

struct options parse_options(int argc, char **argv, unsigned int takes)
{
	static const struct option known[] = {
		{ "address", required_argument, NULL, 'a' },
		{ "port", required_argument, NULL, 'p' },
		{ "role", required_argument, NULL, 'r' },
		{ "interrupts", no_argument, NULL, 'i' },
		{ 0 },
	};
	struct options options = { "10.0.2.15", CAPIO_DEFAULT_ROLE, 7, false };
	struct in_addr address;
	int option;

	while ((option = getopt_long(argc, argv, "", known, NULL)) != -1) {
		if (option == 'a')
			options.address = optarg;
		else if (option == 'p')
			options.port = parse_port(optarg);
		else if (option == 'r' && takes & TAKES_ROLE)
			options.role = optarg;
		else if (option == 'i' && takes & TAKES_INTERRUPTS)
			options.interrupts = true;
		else
			break;
	}
	if (option != -1 || optind < argc)
		errx(EXIT_USAGE, "usage: %s [--address A.B.C.D] [--port N]%s%s",
		     program_invocation_short_name,
		     takes & TAKES_ROLE ? " [--role ROLE]" : "",
		     takes & TAKES_INTERRUPTS ? " [--interrupts]" : "");
	if (inet_pton(AF_INET, options.address, &address) != 1)
		errx(EXIT_USAGE, "--address takes an IPv4 address");
	return options;
}
