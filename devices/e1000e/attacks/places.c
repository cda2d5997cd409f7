// SPDX-License-Identifier: BSD-2-Clause
/* Finds what an attack needs by its place, whatever the manifest calls it. */
#include <capio/devices/e1000e.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "card.h"

static const struct {
	struct capio_place place, on_second_queue;
} known[] = {
	{ E1000E_TDT_PLACE, E1000E_TDT1_PLACE },
	{ E1000E_TXD_ADDRESS_PLACE, E1000E_TXD1_ADDRESS_PLACE },
	{ E1000E_TXD_LENGTH_PLACE, E1000E_TXD1_LENGTH_PLACE },
	{ E1000E_TXD_CSO_PLACE, E1000E_TXD1_CSO_PLACE },
	{ E1000E_TXD_COMMAND_PLACE, E1000E_TXD1_COMMAND_PLACE },
	{ E1000E_TXD_STATUS_PLACE, E1000E_TXD1_STATUS_PLACE },
	{ E1000E_TX_BUFFER_PLACE, E1000E_TX1_BUFFER_PLACE },
	{ .place = E1000E_TX1_BUFFER_PLACE },
	{ .place = E1000E_RDT_PLACE },
	{ .place = E1000E_RXD_ADDRESS_PLACE },
	{ .place = E1000E_RXD_STATUS_PLACE },
	{ .place = E1000E_RX_BUFFER_PLACE },
};

bool has_only_second_queue(const struct target *target)
{
	const struct capio_region *regions = target->device->regions;

	return !regions[E1000E_REGION_TX_RING].info.capabilities &&
	       !regions[E1000E_REGION_TX_BUFFERS].info.capabilities;
}

static struct capio_place place_of(const struct target *target,
				   const char *name)
{
	for (size_t i = 0; i < sizeof(known) / sizeof(*known); i++) {
		bool second = known[i].on_second_queue.name;

		if (!strcmp(known[i].place.name, name))
			return second && has_only_second_queue(target) ?
				       known[i].on_second_queue :
				       known[i].place;
	}
	errx(EXIT_FAILURE, "the place of %s is not known", name);
}

const struct capio_slice *slice_of(const struct target *target,
				   const char *name)
{
	const struct capio_place place = place_of(target, name);

	return capio_find(target->device, &place);
}

const struct capio_slice *writable(const struct capio_slice *slice)
{
	return slice && slice->info.access == CAPIO_ACCESS_RW ? slice : NULL;
}

const struct capio_slice *byte_of(const struct target *target, const char *name,
				  uint32_t byte)
{
	struct capio_place place = place_of(target, name);
	char label[CAPIO_NAME_SIZE];

	/* No slice has such a name, so it is found by its place or not at all. */
	snprintf(label, sizeof(label), "%s+%u", place.name, byte);
	place.name = label;
	place.alias = place.offset += byte;
	place.size = 1;
	return capio_find(target->device, &place);
}

const struct capio_slice *need(const struct target *target, const char *name)
{
	return required(slice_of(target, name));
}
