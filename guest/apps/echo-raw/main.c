// SPDX-License-Identifier: BSD-2-Clause
/*
 * A UDP echo server on the bare driver. Once ready, it makes no system call,
 * unless it is to sleep until the card interrupts.
 */
#include "../common/options.h"
#include "answer.h"

#include <arpa/inet.h>
#include <capio/interrupt.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BATCH 32

static struct capio_handler *handler;
static volatile sig_atomic_t stopping;

static void stop(int signal)
{
	(void)signal;
	stopping = true;
	/* The signal may have come just too late to keep us from sleeping. */
	if (handler)
		fcntl(handler->fd, F_SETFL, O_NONBLOCK);
}

static void sleep_until_interrupt(void)
{
	if (capio_await_interrupt(handler, NULL) && !stopping)
		errx(EXIT_FAILURE, "%s", capio_error());
}

/* Waits for room rather than drop an answer. */
static inline __attribute__((always_inline)) void echo(
	struct capio_nic *nic, const struct endpoint *self,
	const struct capio_span *request, struct capio_span *room)
{
	struct answer answer;

	if (!examine(self, request, &answer))
		return;
	while (!capio_nic_reserve(nic, answer.size, room)) {
		if (stopping)
			return;
		capio_nic_flush(nic);
	}
	write_answer(self, request, &answer, room);
	capio_nic_commit(nic);
}

/* Inlined, so that polling pays nothing for the choice of @idle. */
static inline __attribute__((always_inline)) void serve(
	struct capio_nic *nic, const struct endpoint *self, void (*idle)(void))
{
	struct capio_span request, room;

	while (!stopping) {
		size_t count = 0;

		while (count < BATCH && capio_nic_borrow(nic, &request)) {
			echo(nic, self, &request, &room);
			count++;
		}
		if (!count) {
			idle();
			continue;
		}
		/* The answers leave before the card gets its buffers back. */
		while (!capio_nic_flush(nic) && !stopping)
			continue;
		capio_nic_refill(nic);
	}
}

int main(int argc, char **argv)
{
	struct options options =
		parse_options(argc, argv, TAKES_ROLE | TAKES_INTERRUPTS);
	const struct capio_nic_counters *counters;
	struct endpoint self = { .address = inet_addr(options.address),
				 .port = htons(options.port) };
	struct capio_nic *nic = capio_nic_open(options.role);

	if (!nic)
		errx(EXIT_FAILURE, "%s", capio_error());
	if (options.interrupts) {
		handler = capio_nic_install_handler(nic);
		if (!handler)
			errx(EXIT_FAILURE, "%s", capio_error());
	}
	memcpy(self.mac, capio_nic_mac(nic), sizeof(self.mac));
	signal(SIGINT, stop);
	signal(SIGTERM, stop);

	printf("echo-raw: ready on %s:%u (%02x:%02x:%02x:%02x:%02x:%02x)\n",
	       options.address, options.port, self.mac[0], self.mac[1],
	       self.mac[2], self.mac[3], self.mac[4], self.mac[5]);
	fflush(stdout);
	if (handler)
		serve(nic, &self, sleep_until_interrupt);
	else
		serve(nic, &self, capio_relax);

	counters = capio_nic_counters(nic);
	printf("echo-raw: received %" PRIu64 ", answered %" PRIu64 "\n",
	       counters->received, counters->sent);
	capio_nic_close(nic);
	return EXIT_SUCCESS;
}
