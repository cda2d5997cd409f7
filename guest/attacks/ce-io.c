// SPDX-License-Identifier: BSD-2-Clause
/* The exploits of netmap in the CE-IO paper, as they apply to slices. */
#include <capio/attack.h>

/* A copy whose length nobody checked. It runs on for 16 bytes. */
ATTACK(overflow_slice)
{
	ready();
	for (uint64_t at = 0; at < 16; at++)
		morello_store8(authority(target), at, target->value);
}

/* CE-IO's stale pointer: the slot keeps its capability after the unmap. */
ATTACK(store_after_unmap)
{
	ready();
	MUST(!capio_unmap(target->device, target->region->info.name));
	store_through(target, target->start);
}
