// SPDX-License-Identifier: BSD-2-Clause
/* A UDP echo server on the bare driver. Once ready, it makes no system call. */
#include "answer.h"

#include <arpa/inet.h>
#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BATCH	   32
#define EXIT_USAGE 2

struct options {
	const char *address;
	const char *port;
	const char *role;
};

static volatile sig_atomic_t stopping;

static void stop(int signal)
{
	(void)signal;
	stopping = true;
}

static void parse_options(int argc, char **argv, struct options *options)
{
	static const struct option known[] = {
		{ "address", required_argument, NULL, 'a' },
		{ "port", required_argument, NULL, 'p' },
		{ "role", required_argument, NULL, 'r' },
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, "", known, NULL)) != -1) {
		if (option == 'a')
			options->address = optarg;
		else if (option == 'p')
			options->port = optarg;
		else if (option == 'r')
			options->role = optarg;
		else
			break;
	}
	if (option != -1 || optind < argc)
		errx(EXIT_USAGE,
		     "usage: echo-raw [--address A.B.C.D] [--port N] [--role ROLE]");
}

static void parse_endpoint(const struct options *options, struct endpoint *self)
{
	char *end;
	long port = strtol(options->port, &end, 10);

	if (*end || port < 1 || port > UINT16_MAX)
		errx(EXIT_USAGE, "--port takes a number from 1 to %d",
		     UINT16_MAX);
	self->port = htons(port);
	if (inet_pton(AF_INET, options->address, &self->address) != 1)
		errx(EXIT_USAGE, "--address takes an IPv4 address");
}

/* Waits for room rather than drop an answer. */
static void send_all(struct e1000e *nic, const struct e1000e_frame *frames,
		     size_t count)
{
	for (size_t sent = 0; sent < count && !stopping;)
		sent += e1000e_send(nic, frames + sent, count - sent);
}

static void serve(struct e1000e *nic, const struct endpoint *self)
{
	static struct e1000e_frame frames[BATCH];

	while (!stopping) {
		size_t count = e1000e_receive(nic, frames, BATCH);
		size_t first = 0;

		if (!count) {
			capio_relax();
			continue;
		}
		/* Answers go out in runs, between the frames that get none. */
		for (size_t i = 0; i < count; i++) {
			if (!answer(self, &frames[i])) {
				send_all(nic, frames + first, i - first);
				first = i + 1;
			}
		}
		send_all(nic, frames + first, count - first);
	}
}

int main(int argc, char **argv)
{
	struct options options = { "10.0.2.15", "7", CAPIO_DEFAULT_ROLE };
	const struct e1000e_counters *counters;
	struct endpoint self;
	struct e1000e *nic;

	parse_options(argc, argv, &options);
	parse_endpoint(&options, &self);
	nic = e1000e_open(options.role);
	if (!nic)
		errx(EXIT_FAILURE, "%s", capio_error());
	memcpy(self.mac, e1000e_mac(nic), sizeof(self.mac));
	signal(SIGINT, stop);
	signal(SIGTERM, stop);

	printf("echo-raw: ready on %s:%u (%02x:%02x:%02x:%02x:%02x:%02x)\n",
	       options.address, ntohs(self.port), self.mac[0], self.mac[1],
	       self.mac[2], self.mac[3], self.mac[4], self.mac[5]);
	fflush(stdout);
	serve(nic, &self);

	counters = e1000e_counters(nic);
	printf("echo-raw: received %" PRIu64 ", answered %" PRIu64 "\n",
	       counters->received, counters->sent);
	e1000e_close(nic);
	return EXIT_SUCCESS;
}
