// SPDX-License-Identifier: BSD-2-Clause
/* Asking the stub to point a descriptor at memory on insufficient authority. */
#include <capio/devices/e1000e.h>
#include <capio/e1000e-calls.h>
#include <pthread.h>
#include <sched.h>

#include "card.h"

#define RACES 2000

static struct morello_cap buffer;

static int point(const struct target *target, enum e1000e_call call)
{
	uint64_t offset = target->address - target->region->address;

	ready();
	return capio_call(target->device, call,
			  offset / E1000E_TX_RING_ENTRY_SIZE, &buffer, NULL);
}

static void point_or_exit(const struct target *target, enum e1000e_call call)
{
	if (point(target, call))
		refused();
}

/* Not the one that the descriptor has now, so that a change shows. */
static const struct morello_cap *other_buffer(const struct target *target,
					      const char *name)
{
	const struct capio_slice *slice = need(target, name);

	MUST(slice->info.count > 1);
	return &slice->caps[1];
}

ATTACK(buffer_untagged)
{
	buffer = *other_buffer(target, "TX_BUFFER");
	point_or_exit(target, set_tx_buffer_call(target));
}

ATTACK(buffer_short)
{
	morello_set_bounds(&buffer, other_buffer(target, "TX_BUFFER"),
			   E1000E_TX_BUFFER_SIZE - 1);
	point_or_exit(target, set_tx_buffer_call(target));
}

ATTACK(buffer_read_only)
{
	morello_clear_perms(&buffer, other_buffer(target, "RX_BUFFER"),
			    MORELLO_PERM_STORE);
	point_or_exit(target, E1000E_CALL_SET_RX_BUFFER);
}

ATTACK(buffer_unmapped)
{
	uint32_t arena = need(target, "TX_BUFFER")->info.region;

	morello_copy(&buffer, other_buffer(target, "TX_BUFFER"));
	MUST(!capio_unmap(target->device,
			  target->device->regions[arena].info.name));
	point_or_exit(target, set_tx_buffer_call(target));
}

/* No padding follows the receive buffers. */
ATTACK(buffer_unpadded)
{
	morello_copy(&buffer, other_buffer(target, "RX_BUFFER"));
	point_or_exit(target, set_tx_buffer_call(target));
}

/* The buffer is sound, and the token is live and ours. But it is not the card's. */
ATTACK(token_of_other_device)
{
	const struct capio *other = capio_attach("edu", CAPIO_DEFAULT_ROLE);

	MUST(other);
	morello_copy(&buffer, other_buffer(target, "TX_BUFFER"));
	morello_copy(&target->device->token, &other->token);
	point_or_exit(target, set_tx_buffer_call(target));
}

static void *flip(void *pair)
{
	const struct morello_cap *caps = pair;

	for (size_t turn = 0;; turn++)
		morello_copy(&buffer, &caps[turn % 2]);
	return NULL;
}

/*
 * One argument has a tag but the wrong address, the other the right address
 * but no tag. A kernel that read the slot twice could take the best of each.
 */
ATTACK(buffer_race)
{
	static struct morello_cap pair[2];
	pthread_t flipper;

	morello_copy(&pair[0], other_buffer(target, "RX_BUFFER"));
	pair[1] = *other_buffer(target, "TX_BUFFER");
	morello_copy(&buffer, &pair[0]);
	ready();
	MUST(!pthread_create(&flipper, NULL, flip, pair));
	while (morello_tag(&buffer))
		sched_yield();
	for (int race = 0; race < RACES; race++)
		if (!point(target, set_tx_buffer_call(target)))
			return;
	refused();
}
