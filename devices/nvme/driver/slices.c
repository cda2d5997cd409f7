// SPDX-License-Identifier: BSD-2-Clause
/* Checks that the manifest grants what the driver needs, and gathers it. */
#include "slices.h"

#include <errno.h>
#include <stdio.h>

/* Returns the capabilities of the slice, if it has at least what @need has. */
static const struct morello_cap *take(struct capio *capio,
				      const struct capio_slice_info *need)
{
	uint32_t entry = need->stride ?: NVME_BAR0_SIZE;
	const struct capio_place place = {
		.name = need->name,
		.region = need->region,
		.entry_size = entry,
		.offset = need->offset % entry,
		.size = need->size,
		.alias = need->offset % entry,
	};
	const struct capio_slice *slice = capio_find(capio, &place);
	const struct capio_slice_info *info;

	if (!slice)
		return NULL;
	info = &slice->info;
	if (info->access < need->access)
		capio_fail(EACCES, "nvme: slice %s must be writable",
			   need->name);
	else if (info->region != need->region || info->offset != need->offset ||
		 info->size < need->size)
		capio_fail(
			EINVAL, "nvme: slice %s must cover %u bytes at %s+0x%x",
			need->name, need->size,
			capio->regions[need->region].info.name, need->offset);
	else if (need->count &&
		 (info->count < need->count || info->stride != need->stride))
		capio_fail(EINVAL,
			   "nvme: slice %s needs count %u and stride %u",
			   need->name, need->count, need->stride);
	else
		return slice->caps;
	return NULL;
}

static const struct morello_cap *doorbell(struct capio *capio, bool tail,
					  uint32_t queue)
{
	struct capio_slice_info need = {
		.region = NVME_REGION_BAR0,
		.offset = tail ? NVME_TAIL_DOORBELL(queue) :
				 NVME_HEAD_DOORBELL(queue),
		.size = sizeof(uint32_t),
		.access = CAPIO_ACCESS_RW,
	};

	snprintf(need.name, sizeof(need.name), tail ? "SQ%uTDBL" : "CQ%uHDBL",
		 queue);
	return take(capio, &need);
}

/* The bytes that each lane has of a region. */
#define SHARE(area) (capio->regions[NVME_REGION_##area].info.size / NVME_LANES)

/* A field of the lane's first @entries entries. */
#define FIELD(field, area, entries, rights)                                \
	take(capio, &(struct capio_slice_info){                            \
			    .name = #field,                                \
			    .region = NVME_REGION_##area,                  \
			    .offset = number * SHARE(area) + NVME_##field, \
			    .size = NVME_##field##_SIZE,                   \
			    .count = entries,                              \
			    .stride = NVME_##area##_ENTRY_SIZE,            \
			    .access = CAPIO_ACCESS_##rights })

int nvme_bind(struct capio *capio, uint32_t number, struct lane *lane)
{
	uint32_t entries = SHARE(SUBMISSIONS) / NVME_SUBMISSIONS_ENTRY_SIZE;
	struct completion_queue *cq = &lane->completions;
	const struct morello_cap *id, *block, *buffer;

	cq->size = SHARE(COMPLETIONS) / NVME_COMPLETIONS_ENTRY_SIZE;
	if (!(cq->doorbell = doorbell(capio, false, NVME_CQID(number))) ||
	    !(cq->id = FIELD(CQE_CID, COMPLETIONS, cq->size, RO)) ||
	    !(cq->status = FIELD(CQE_STATUS, COMPLETIONS, cq->size, RO)) ||
	    !(id = FIELD(SQE_CID, SUBMISSIONS, entries, RW)) ||
	    !(block = FIELD(SQE_SLBA, SUBMISSIONS, entries, RW)) ||
	    !(buffer = FIELD(BUFFER, BUFFERS, entries, RW)))
		return -1;

	for (uint32_t direction = 0; direction < NVME_DIRECTIONS; direction++) {
		struct submission_queue *sq = &lane->submissions[direction];

		sq->size = entries / NVME_DIRECTIONS;
		sq->id = id + direction * sq->size;
		sq->block = block + direction * sq->size;
		sq->buffer = buffer + direction * sq->size;
		sq->doorbell =
			doorbell(capio, true, NVME_SQID(number, direction));
		if (!sq->doorbell)
			return -1;
	}
	return 0;
}
