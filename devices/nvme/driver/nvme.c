// SPDX-License-Identifier: BSD-2-Clause
/*
 * The data path. The kernel has made each submission entry a whole command: a
 * write, or a read, of one block, from or to that entry's buffer. All that is
 * left to the driver is to say which block, and to ring the doorbell.
 */
#include <capio/io.h>
#include <capio/nvme.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#define TIMEOUT_SECONDS 20

/* What the driver has of an entry. The rest of it is the kernel's. */
struct command {
	CAPIO_IO(volatile uint16_t) id;
	CAPIO_IO(volatile uint64_t) block;
	CAPIO_IO(uint8_t) buffer;
};

struct completion {
	CAPIO_IO(const volatile uint16_t) id, status;
};

struct submission_queue {
	CAPIO_IO(volatile uint32_t) doorbell;
	struct command *entries;
	uint32_t size, tail;
};

struct completion_queue {
	CAPIO_IO(volatile uint32_t) doorbell;
	struct completion *entries;
	uint32_t size, head;
	uint16_t stale_phase; /* of the entries that are not yet new */
};

struct nvme {
	struct capio *capio;
	struct submission_queue sq[NVME_DIRECTIONS];
	struct completion_queue cq;
	uint64_t blocks;
	bool silent; /* commands may still be running, so no entry is free */
};

static const struct {
	struct capio_place tail[NVME_DIRECTIONS], head;
} doorbells[NVME_LANES] = {
	{ { NVME_SQ1TDBL_PLACE, NVME_SQ3TDBL_PLACE }, NVME_CQ1HDBL_PLACE },
	{ { NVME_SQ2TDBL_PLACE, NVME_SQ4TDBL_PLACE }, NVME_CQ2HDBL_PLACE },
};

/* The bytes that each lane has of a region. */
static uint32_t share(const struct capio *capio, uint32_t region)
{
	return capio->regions[region].info.size / NVME_LANES;
}

/* A field of the map, in the first entry of the lane's share. */
static struct capio_place in_lane(const struct capio *capio, uint32_t lane,
				  struct capio_place field)
{
	field.offset += lane * share(capio, field.region);
	field.alias = field.offset;
	return field;
}

#define BIND_EACH(array, count, member, field)       \
	capio_bind_each(capio, array, count, member, \
			in_lane(capio, lane,         \
				(struct capio_place)NVME_##field##_PLACE))

static int bind_completions(struct capio *capio, uint32_t lane,
			    struct completion_queue *cq)
{
	cq->size = share(capio, NVME_REGION_COMPLETIONS) /
		   NVME_COMPLETIONS_ENTRY_SIZE;
	cq->entries = capio_alloc_slots(cq->size * sizeof(*cq->entries));
	if (!cq->entries)
		return capio_fail(ENOMEM, "nvme: %m");
	return capio_bind(capio, cq->doorbell, doorbells[lane].head) ||
	       BIND_EACH(cq->entries, cq->size, .id, CQE_CID) ||
	       BIND_EACH(cq->entries, cq->size, .status, CQE_STATUS);
}

/* The lane's entries are the queue of writes, and then that of reads. */
static int bind_submissions(struct capio *capio, uint32_t lane,
			    struct submission_queue sq[NVME_DIRECTIONS])
{
	uint32_t count = share(capio, NVME_REGION_SUBMISSIONS) /
			 NVME_SUBMISSIONS_ENTRY_SIZE;
	struct command *entries = capio_alloc_slots(count * sizeof(*entries));

	if (!entries)
		return capio_fail(ENOMEM, "nvme: %m");
	for (int i = 0; i < NVME_DIRECTIONS; i++) {
		sq[i].size = count / NVME_DIRECTIONS;
		sq[i].entries = entries + i * sq[i].size;
		if (capio_bind(capio, sq[i].doorbell, doorbells[lane].tail[i]))
			return -1;
	}
	return BIND_EACH(entries, count, .id, SQE_CID) ||
	       BIND_EACH(entries, count, .block, SQE_SLBA) ||
	       BIND_EACH(entries, count, .buffer, BUFFER);
}

static int find_lane(struct nvme *disk)
{
	for (uint32_t lane = 0; lane < NVME_LANES; lane++)
		if (!capio_call(disk->capio, NVME_CALL_GET_BLOCKS, lane, NULL,
				&disk->blocks))
			return bind_completions(disk->capio, lane, &disk->cq) ||
			       bind_submissions(disk->capio, lane, disk->sq);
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
	free(disk->sq[0].entries);
	free(disk->cq.entries);
	free(disk);
}

uint64_t nvme_blocks(const struct nvme *disk)
{
	return disk->blocks;
}

/* The entry that is @n after the last one that was submitted. */
static struct command *ahead(const struct submission_queue *sq, uint32_t n)
{
	return &sq->entries[(sq->tail + n) % sq->size];
}

/* A command's id is its place in the batch. */
static void submit(struct submission_queue *sq, uint64_t first, uint32_t count)
{
	for (uint32_t n = 0; n < count; n++) {
		capio_set(ahead(sq, n)->id, n);
		capio_set(ahead(sq, n)->block, first + n);
	}
	capio_release();
	capio_set(sq->doorbell, (sq->tail + count) % sq->size);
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
	const struct completion *entry = &cq->entries[cq->head];
	uint16_t status = capio_get(entry->status);

	if ((status & NVME_CQE_STATUS_PHASE) == cq->stale_phase)
		return false;
	capio_acquire();
	*id = capio_get(entry->id);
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
	struct completion_queue *cq = &disk->cq;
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
	capio_set(cq->doorbell, cq->head);
	return result;
}

/* From @in to the disk, or from the disk to @out. */
static int transfer(struct nvme *disk, enum nvme_direction direction,
		    uint64_t first, size_t count, const uint8_t *in,
		    uint8_t *out)
{
	struct submission_queue *sq = &disk->sq[direction];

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
			capio_io_write(ahead(sq, n)->buffer, 0,
				       in + (done + n) * NVME_BLOCK_SIZE,
				       NVME_BLOCK_SIZE);
		submit(sq, first + done, batch);
		result = complete(disk, first + done, batch);
		for (uint32_t n = 0; out && !result && n < batch; n++)
			capio_io_read(out + (done + n) * NVME_BLOCK_SIZE,
				      ahead(sq, n)->buffer, 0, NVME_BLOCK_SIZE);
		sq->tail = (sq->tail + batch) % sq->size;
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
