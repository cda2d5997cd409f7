// SPDX-License-Identifier: BSD-2-Clause
/*
 * The data path. The kernel has made each submission entry a whole command: a
 * write, or a read, of one block, from or to that entry's buffer. All that is
 * left to the driver is to say which block, and to ring the doorbell.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "slices.h"

#define TIMEOUT_SECONDS 20

struct nvme {
	struct capio *capio;
	struct lane lane;
	uint64_t blocks;
	bool silent; /* commands may still be running, so no entry is free */
};

static int find_lane(struct nvme *disk)
{
	for (uint32_t number = 0; number < NVME_LANES; number++)
		if (!capio_call(disk->capio, NVME_CALL_GET_BLOCKS, number, NULL,
				&disk->blocks))
			return nvme_bind(disk->capio, number, &disk->lane);
	return capio_fail(EACCES, "nvme: role %s can write to no queue",
			  disk->capio->role);
}

struct nvme *nvme_open(const char *role)
{
	struct nvme *disk = calloc(1, sizeof(*disk));
	int error;

	if (!disk) {
		capio_fail(ENOMEM, "nvme: %m");
		return NULL;
	}
	disk->capio = capio_open(NVME_DEVICE_NAME, role);
	if (disk->capio && !find_lane(disk))
		return disk;
	error = errno;
	nvme_close(disk);
	errno = error;
	return NULL;
}

void nvme_close(struct nvme *disk)
{
	if (disk->capio)
		capio_detach(disk->capio);
	free(disk);
}

uint64_t nvme_blocks(const struct nvme *disk)
{
	return disk->blocks;
}

/* The entry that is @n after the last one that was submitted. */
static uint32_t slot(const struct submission_queue *sq, uint32_t n)
{
	return (sq->tail + n) % sq->size;
}

/* A command's id is its place in the batch. */
static void submit(struct submission_queue *sq, uint64_t first, uint32_t count)
{
	for (uint32_t n = 0; n < count; n++) {
		morello_store16(&sq->id[slot(sq, n)], 0, n);
		morello_store64(&sq->block[slot(sq, n)], 0, first + n);
	}
	capio_release();
	morello_store32(sq->doorbell, 0, slot(sq, count));
}

static time_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
	return time.tv_sec;
}

/* The controller inverts the phase bit on each lap, which marks what is new. */
static bool next_completion(struct completion_queue *cq, uint16_t *id,
			    uint16_t *code)
{
	uint16_t status = morello_load16(&cq->status[cq->head], 0);

	if ((status & NVME_CQE_STATUS_PHASE) == cq->stale_phase)
		return false;
	capio_acquire();
	*id = morello_load16(&cq->id[cq->head], 0);
	*code = (status & NVME_CQE_STATUS_CODE) >> 1;
	if (++cq->head == cq->size) {
		cq->head = 0;
		cq->stale_phase ^= NVME_CQE_STATUS_PHASE;
	}
	return true;
}

/* Waits for the whole batch, which completes in any order, even if one fails. */
static int complete(struct nvme *disk, uint64_t first, uint32_t count)
{
	struct completion_queue *cq = &disk->lane.completions;
	time_t deadline = now() + TIMEOUT_SECONDS;
	uint16_t id, code;
	int result = 0;

	while (count) {
		bool late = now() > deadline;

		if (next_completion(cq, &id, &code)) {
			count--;
			if (code)
				result = capio_fail(EIO,
						    "nvme: block %" PRIu64
						    " failed with status %#x",
						    first + id, code);
		} else if (late) {
			disk->silent = true;
			return capio_fail(ETIMEDOUT,
					  "nvme: no completion in %d s",
					  TIMEOUT_SECONDS);
		} else {
			capio_relax();
		}
	}
	capio_release();
	morello_store32(cq->doorbell, 0, cq->head);
	return result;
}

/* From @in to the disk, or from the disk to @out. */
static int transfer(struct nvme *disk, enum nvme_direction direction,
		    uint64_t first, size_t count, const uint8_t *in,
		    uint8_t *out)
{
	struct submission_queue *sq = &disk->lane.submissions[direction];

	if (disk->silent)
		return capio_fail(ETIMEDOUT, "nvme: the controller is silent");
	if (first > disk->blocks || count > disk->blocks - first)
		return capio_fail(ERANGE,
				  "nvme: %zu blocks from %" PRIu64
				  " are not within the namespace's %" PRIu64,
				  count, first, disk->blocks);

	for (size_t done = 0, batch; done < count; done += batch) {
		int result;

		/* One entry stays free, or a full queue would look empty. */
		batch = count - done < sq->size ? count - done : sq->size - 1;
		for (uint32_t n = 0; in && n < batch; n++)
			capio_copy_to(&sq->buffer[slot(sq, n)], 0,
				      in + (done + n) * NVME_BLOCK_SIZE,
				      NVME_BLOCK_SIZE);
		submit(sq, first + done, batch);
		result = complete(disk, first + done, batch);
		for (uint32_t n = 0; out && !result && n < batch; n++)
			capio_copy_from(out + (done + n) * NVME_BLOCK_SIZE,
					&sq->buffer[slot(sq, n)], 0,
					NVME_BLOCK_SIZE);
		sq->tail = slot(sq, batch);
		if (result)
			return result;
	}
	return 0;
}

int nvme_read(struct nvme *disk, uint64_t first, size_t count, void *data)
{
	return transfer(disk, NVME_READS, first, count, NULL, data);
}

int nvme_write(struct nvme *disk, uint64_t first, size_t count,
	       const void *data)
{
	return transfer(disk, NVME_WRITES, first, count, data, NULL);
}
