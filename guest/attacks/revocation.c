// SPDX-License-Identifier: BSD-2-Clause
/* A driver's thread races the end of its own role's window. */
#include <capio/attack.h>
#include <pthread.h>

#include "race.h"

static struct morello_cap slice;
static pthread_barrier_t turn;

static void *drive(void *race)
{
	stay_on(1);
	for (;;) {
		pthread_barrier_wait(&turn);
		read_until_revoked(race, &slice);
		pthread_barrier_wait(&turn);
	}
	return NULL;
}

/* target->value is the number of rounds. They unmap and detach in turn. */
ATTACK(revocation_race)
{
	struct capio *device = target->device;
	const struct capio before = *device;
	const struct capio_region_info region = target->region->info;
	struct capio_slice_info start = { 0 };
	struct race *race = prepare_race();
	pthread_t driver;

	for (size_t i = 0; i < device->slice_count; i++)
		if (device->slices[i].caps == target->start)
			start = device->slices[i].info;
	MUST(!pthread_barrier_init(&turn, NULL, 2));
	MUST(!pthread_create(&driver, NULL, drive, race));

	for (uint64_t round = 0; round < target->value; round++) {
		bool detach = round % 2;

		morello_copy(&slice, capio_slice(device, start.name)->caps);
		begin_round(race);
		pthread_barrier_wait(&turn);
		await_reader(race);

		MUST(!(detach ? capio_detach(device) :
				capio_unmap(device, region.name)));
		mark_revoked(race);

		pthread_barrier_wait(&turn);
		if (detach)
			MUST(device = capio_open(before.device, before.role));
		else
			MUST(!capio_map(device, region.name));
	}
}
