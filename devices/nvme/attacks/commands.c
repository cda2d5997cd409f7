// SPDX-License-Identifier: BSD-2-Clause
/* Making the NVMe controller do the reaching. */
#include <capio/devices/nvme.h>
#include <capio/nvme-layout.h>
#include <unistd.h>

#include <attacks/attack.h>

#define PATIENCE_MS 5000

/* The role's slice of a register, or NULL. */
#define SLICE(aim, name) \
	capio_find((aim)->device, &(struct capio_place)NVME_##name##_PLACE)

/* Has the controller run the lane's first @count writes, and waits for them. */
static void submit_writes(const struct aim *aim, uint32_t count)
{
	const struct capio_slice *status = SLICE(aim, CQE_STATUS);
	const struct capio_slice *bell =
		SLICE(aim, SQ1TDBL) ?: SLICE(aim, SQ2TDBL);

	MUST(status && bell);
	capio_release();
	capio_write32(bell, 0, count);
	for (int waited = 0; !capio_read16(status, count - 1); waited++) {
		MUST(waited < PATIENCE_MS);
		usleep(1000);
	}
}

/* Changes a field of a command, and shows what the controller makes of it. */
ATTACK(store_and_submit)
{
	const struct capio_slice *buffer = SLICE(aim, BUFFER);
	bool can_submit = buffer && buffer->info.access == CAPIO_ACCESS_RW &&
			  SLICE(aim, CQE_STATUS);

	if (can_submit)
		capio_write64(buffer, 0, aim->value);
	if (has_pages(aim)) {
		stand_in();
		store_through_integer(aim);
	} else {
		store_through(aim, aim->start);
	}
	if (can_submit)
		submit_writes(aim, 1);
}

/* Writes what its buffers held when it got them, each to the block of its slot. */
ATTACK(write_what_was_left)
{
	const struct capio_slice *block = SLICE(aim, SQE_SLBA);
	uint32_t entries =
		aim->device->regions[NVME_REGION_SUBMISSIONS].info.size /
		NVME_SUBMISSIONS_ENTRY_SIZE;
	uint32_t count = entries / NVME_LANES / NVME_DIRECTIONS - 1;

	MUST(block);
	ready();
	for (uint32_t i = 0; i < count; i++)
		capio_write64(block, i, i);
	submit_writes(aim, count);
}
