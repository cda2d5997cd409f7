/* SPDX-License-Identifier: BSD-2-Clause */
/* The application's half of a round trip, whatever carries it. */
#ifndef BENCH_TRIPS_H
#define BENCH_TRIPS_H

#include <stddef.h>
#include <stdint.h>

#define MAX_MESSAGE (1 << 20)
#define BATCH	    4

/* The argument of a call into the compartment */
#define TRIPS_ARGUMENT(batches, size) ((uint64_t)(batches) << 32 | (size))

/*
 * Each side touches the two ends of a message and no more, so that only the
 * carrying is timed. Returns a checksum of the answers, which is the same for
 * any number of batches, or 0 if two batches differ.
 */
static inline uint64_t make_trips(uint64_t *message, size_t size,
				  size_t batches, void (*trip)(void))
{
	uint64_t *last = message + size / sizeof(*message) - 1, agreed = 0;

	for (size_t batch = 0; batch < batches; batch++) {
		uint64_t sum = 0;

		for (size_t i = 1; i <= BATCH; i++) {
			*message = i;
			*last = i * size;
			trip();
			sum = (sum * 31 + *message) * 31 + *last;
		}
		if (batch && sum != agreed)
			return 0;
		agreed = sum;
	}
	return agreed;
}

#endif
