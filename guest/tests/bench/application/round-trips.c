// SPDX-License-Identifier: BSD-2-Clause
/* The application of ../round-trips.c, in a compartment. */
#include "trips.h"

#include <capio/application.h>

static uint64_t message[MAX_MESSAGE / 8] __attribute__((aligned(4096)));
static size_t size;

/* It makes the capability anew each time, as for another packet. */
static void trip(void)
{
	struct morello_cap packet;

	capio_packet(&packet, message, size, CAPIO_READ | CAPIO_WRITE);
	capio_ask(0, size, &packet);
}

uint64_t capio_main(uint64_t argument, const struct morello_cap *loans)
{
	(void)loans;
	size = (uint32_t)argument;
	return make_trips(message, size, argument >> 32, trip);
}
