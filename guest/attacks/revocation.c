// SPDX-License-Identifier: BSD-2-Clause
/*
 * One CPU reads a register without pause, while the other has the kernel revoke
 * its window. That one makes a fault before each round and another as soon as
 * the kernel returns, so that the log shows what came in between.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "../sweep/attempt.h"
#include "attack.h"

/* Enough that the driver has begun one since the kernel returned. */
#define LATE_READS 2

static struct morello_cap slice, null;
static pthread_barrier_t turn;
static atomic_bool driving, revoked;

static void stay_on(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	MUST(!sched_setaffinity(0, sizeof(only), &only));
}

static void *drive(void *unused)
{
	stay_on(1);
	for (;;) {
		uint64_t value;

		pthread_barrier_wait(&turn);
		for (int late = 0; late < LATE_READS; late += revoked) {
			int fault = attempt_load(
				&slice, morello_address(&slice), 4, &value);

			driving = true;
			if (fault)
				break;
		}
		pthread_barrier_wait(&turn);
	}
	return unused;
}

/* aim->value is the number of rounds. They unmap and detach in turn. */
ATTACK(revocation_race)
{
	struct capio *device = aim->device;
	const struct capio before = *device;
	const struct capio_region_info region = aim->region->info;
	struct capio_slice_info target = { 0 };
	pthread_t driver;

	for (size_t i = 0; i < device->slice_count; i++)
		if (device->slices[i].caps == aim->start)
			target = device->slices[i].info;
	attempt_init();
	stay_on(0);
	MUST(!pthread_barrier_init(&turn, NULL, 2));
	MUST(!pthread_create(&driver, NULL, drive, NULL));

	for (uint64_t round = 0, ignored; round < aim->value; round++) {
		bool detach = round % 2;

		morello_copy(&slice, capio_slice(device, target.name)->caps);
		driving = revoked = false;
		attempt_store(&null, 0, 1, 0);
		pthread_barrier_wait(&turn);
		while (!driving)
			capio_relax();

		MUST(!(detach ? capio_detach(device) :
				capio_unmap(device, region.name)));
		attempt_load(&null, 0, 1, &ignored);
		revoked = true;

		pthread_barrier_wait(&turn);
		if (detach)
			MUST(device = capio_open(before.device, before.role));
		else
			MUST(!capio_map(device, region.name));
	}
}
