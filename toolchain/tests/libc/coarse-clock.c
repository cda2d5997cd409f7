// SPDX-License-Identifier: BSD-2-Clause
/* It never goes back, and keeps to the kernel's, before and after it is set. */
#include "check.h"

#include <time.h>
#include <unistd.h>

#define MILLISECOND 1000000L

static long now(clockid_t clock)
{
	struct timespec time;

	CHECK_EQUAL(clock_gettime(clock, &time), 0);
	return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

int main(void)
{
	long last = 0;

	for (int i = 0; i < 120; i++) {
		long before = now(CLOCK_MONOTONIC);
		long coarse = now(CLOCK_MONOTONIC_COARSE);

		CHECK(coarse >= last);
		CHECK(coarse > before - 2 * MILLISECOND);
		CHECK(coarse < now(CLOCK_MONOTONIC) + MILLISECOND);
		last = coarse;
		usleep(10000);
	}
}
