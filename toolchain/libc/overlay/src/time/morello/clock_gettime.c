// SPDX-License-Identifier: BSD-2-Clause
/*
 * There is no vDSO, and an event loop reads CLOCK_MONOTONIC_COARSE on every
 * turn. So that clock follows the processor's counter, and is set by the
 * kernel's once a second. There is no lock, for a signal's handler may call this.
 */
#include <stdint.h>
#include <time.h>
#include "syscall.h"

#define SECOND 1000000000
/* If asking the kernel took longer, the answer is too old to keep. */
#define PROMPTLY (SECOND / 1000)

static _Atomic uint64_t scale; /* the nanoseconds of 2^32 ticks */
static _Atomic uint64_t offset, expiry, latest;

static uint64_t counter(void)
{
	uint64_t ticks;

	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
	return (unsigned __int128)ticks * scale >> 32;
}

static __attribute__((noinline)) uint64_t set_by_kernel(void)
{
	uint64_t hertz, before, after, time;
	struct timespec now;

	if (!scale) {
		__asm__ volatile("mrs %0, cntfrq_el0" : "=r"(hertz));
		scale = ((uint64_t)SECOND << 32) / hertz;
	}
	before = counter();
	__syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
	after = counter();
	time = now.tv_sec * SECOND + now.tv_nsec;
	if (after - before < PROMPTLY) {
		offset = time - after;
		expiry = after + SECOND;
	}
	return time;
}

static uint64_t coarse_time(void)
{
	uint64_t end = expiry, now = counter(), last = latest;

	now = now < end ? now + offset : set_by_kernel();
	/* Setting the clock must not turn it back. */
	while (last < now)
		if (__c11_atomic_compare_exchange_strong(&latest, &last, now,
							 __ATOMIC_RELAXED,
							 __ATOMIC_RELAXED))
			return now;
	return last;
}

int __clock_gettime(clockid_t clock, struct timespec *time)
{
	uint64_t now;

	if (clock != CLOCK_MONOTONIC_COARSE)
		return syscall(SYS_clock_gettime, clock, time);
	now = coarse_time();
	*time = (struct timespec){ now / SECOND, now % SECOND };
	return 0;
}
weak_alias(__clock_gettime, clock_gettime);
