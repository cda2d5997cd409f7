// SPDX-License-Identifier: BSD-2-Clause
/* Making the NVMe controller do the reaching. */
#include <capio/attack.h>
#include <capio/devices/nvme.h>
#include <capio/nvme-layout.h>
#include <unistd.h>

#define PATIENCE_MS 5000

/* Has the controller run the lane's first @count writes, and waits for them. */
static void submit_writes(const struct target *target, uint32_t count)
{
	const struct capio_slice *status =
		FIND_SLICE(target, NVME_CQE_STATUS_PLACE);
	const struct capio_slice *bell =
		FIND_SLICE(target, NVME_SQ1TDBL_PLACE) ?:
			FIND_SLICE(target, NVME_SQ2TDBL_PLACE);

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
	const struct capio_slice *buffer =
		FIND_SLICE(target, NVME_BUFFER_PLACE);
	bool can_submit = buffer && buffer->info.access == CAPIO_ACCESS_RW &&
			  FIND_SLICE(target, NVME_CQE_STATUS_PLACE);

	if (can_submit)
		capio_write64(buffer, 0, target->value);
	store_through(target, authority(target));
	if (can_submit)
		submit_writes(target, 1);
}

/* Writes what its buffers held when it got them, each to the block of its slot. */
ATTACK(write_what_was_left)
{
	const struct capio_slice *block =
		FIND_SLICE(target, NVME_SQE_SLBA_PLACE);
	uint32_t entries =
		target->device->regions[NVME_REGION_SUBMISSIONS].info.size /
		NVME_SUBMISSIONS_ENTRY_SIZE;
	uint32_t count = entries / NVME_LANES / NVME_DIRECTIONS - 1;

	MUST(block);
	ready();
	for (uint32_t i = 0; i < count; i++)
		capio_write64(block, i, i);
	submit_writes(target, count);
}
