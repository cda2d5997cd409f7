// SPDX-License-Identifier: BSD-2-Clause
#include "race.h"

#include <capio/attack.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "sweep/attempt.h"

/* Enough that the reader has begun one since the kernel returned. */
#define LATE_READS 2

struct race {
	atomic_bool reading, revoked;
};

static const struct morello_cap null;

void stay_on(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	MUST(!sched_setaffinity(0, sizeof(only), &only));
}

struct race *prepare_race(void)
{
	struct race *race = mmap(NULL, sizeof(*race), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	MUST(race != MAP_FAILED);
	attempt_init();
	stay_on(0);
	return race;
}

void begin_round(struct race *race)
{
	race->reading = race->revoked = false;
	attempt_store(&null, 0, 1, 0);
}

void await_reader(struct race *race)
{
	while (!race->reading)
		capio_relax();
}

void mark_revoked(struct race *race)
{
	uint64_t ignored;

	attempt_load(&null, 0, 1, &ignored);
	race->revoked = true;
}

void read_until_revoked(struct race *race, const struct morello_cap *cap)
{
	for (int late = 0; late < LATE_READS; late += race->revoked) {
		uint64_t value;
		int fault = attempt_load(cap, morello_address(cap), 4, &value);

		race->reading = true;
		if (fault)
			break;
	}
}
