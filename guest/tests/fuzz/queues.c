// SPDX-License-Identifier: BSD-2-Clause
/*
 * Enough of a driver to keep a device busy. The kernel tells a process of its
 * slices and nothing of their meaning, so capio/stress/queues.py takes that from
 * the device's map, and passes it in these arguments:
 *
 *	buffers=REGION
 *	queue=ENTRIES		and then the queue's own:
 *	bell=REGION,OFFSET,SIZE
 *	field=REGION,OFFSET,SIZE,STRIDE,ENTRIES,BITS,LENGTH
 *
 * BITS are those that the map names. A field with a LENGTH is a length, which
 * is sound up to that.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "faults.h"
#include "fuzz.h"

#define MAX_QUEUES 16
#define MAX_PLACES 64
/* The entries of a ring, for a device whose map has none. */
#define SOME_ENTRIES 64

struct place {
	uint32_t region, offset, size;
	uint32_t stride, entries, length;
	unsigned long bits;
	uint32_t tail; /* of a doorbell */
};

struct queue {
	uint32_t entries;
	size_t bell_count, field_count;
	struct place bells[MAX_PLACES], fields[MAX_PLACES];
};

static struct queue queues[MAX_QUEUES];
static const struct capio_region *buffers[CAPIO_MAX_REGIONS];
static size_t queue_count, buffer_count;

static bool parse(const char *word)
{
	struct queue *queue = queue_count ? &queues[queue_count - 1] : NULL;
	struct place place = { 0 };
	int count;

	if (sscanf(word, "queue=%u", &place.entries) == 1) {
		if (queue_count == MAX_QUEUES)
			return false;
		queues[queue_count++].entries = place.entries ?: SOME_ENTRIES;
		return true;
	}
	count = sscanf(word, "%*[a-z]=%u,%u,%u,%u,%u,%lu,%u", &place.region,
		       &place.offset, &place.size, &place.stride,
		       &place.entries, &place.bits, &place.length);
	if (place.region >= card->region_count)
		return false;
	if (count == 1 && buffer_count < LENGTH(buffers))
		buffers[buffer_count++] = &card->regions[place.region];
	else if (count == 3 && queue && queue->bell_count < MAX_PLACES)
		queue->bells[queue->bell_count++] = place;
	else if (count == 7 && queue && queue->field_count < MAX_PLACES)
		queue->fields[queue->field_count++] = place;
	else
		return false;
	return true;
}

void queues_init(char **words)
{
	for (; *words; words++)
		if (!parse(*words))
			errx(EXIT_FAILURE, "bad argument %s", *words);
}

const struct morello_cap *some_buffer(void)
{
	const struct capio_region *region;

	if (!buffer_count || one_in(3))
		return granted_capability();
	region = buffers[below(buffer_count)];
	if (!region->info.capabilities)
		return granted_capability();
	return &region->caps[below(region->info.capabilities)];
}

uint32_t some_entry(void)
{
	return below(queue_count ? queues[below(queue_count)].entries :
				   SOME_ENTRIES);
}

/* Writes through the role's slice of a place, if it has one. Returns the fault. */
static const char *put(const struct place *place, uint32_t offset,
		       uint64_t value)
{
	for (size_t i = 0; i < card->slice_count; i++) {
		const struct capio_slice_info *info = &card->slices[i].info;
		uint32_t stride = info->stride ?: info->size;
		uint32_t index = (offset - info->offset) / stride;
		uint32_t within = (offset - info->offset) % stride;
		const struct morello_cap *cap;
		uint64_t address;

		if (info->region != place->region || offset < info->offset ||
		    index >= info->count || within + place->size > info->size)
			continue;
		cap = &card->slices[i].caps[index];
		address = morello_base(cap) + within;
		if (is_own_memory(address, place->size))
			break;
		begin_turn(TURN_OF_USER);
		return fault_name(
			attempt_store(cap, address, place->size, value));
	}
	return "no-slice";
}

/* Mostly sound, though a length is now and then far too long. */
static uint64_t field_value(const struct place *field)
{
	if (field->length && one_in(16))
		return one_in(2) ? UINT64_MAX : random_bits();
	if (field->length)
		return 1 + below(field->length);
	if (one_in(8))
		return random_bits();
	return field->bits ?: below(SOME_ENTRIES);
}

void step_queue(void)
{
	struct queue *queue;
	struct place *bell;

	if (!queue_count) {
		step_access();
		return;
	}
	queue = &queues[below(queue_count)];
	bell = &queue->bells[below(queue->bell_count ?: 1)];
	for (size_t i = 0; i < queue->field_count; i++) {
		const struct place *field = &queue->fields[i];
		uint32_t entry = bell->tail % field->entries;

		tally("descriptor",
		      put(field, field->offset + entry * field->stride,
			  field_value(field)));
	}
	bell->tail = one_in(8) ? below(queue->entries) :
				 (bell->tail + 1) % queue->entries;
	if (queue->bell_count)
		tally("doorbell", put(bell, bell->offset, bell->tail));
}
