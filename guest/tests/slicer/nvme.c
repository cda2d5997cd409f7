// SPDX-License-Identifier: BSD-2-Clause
/* All the mischief that an NVMe owner's own slices allow. */
#include <capio/nvme.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "../check.h"

#define ROUNDS 60

/* Dies with its queues in disorder, and commands under way. */
STEP(abuse_nvme_queues)
{
	static const char *const bells[] = { "SQ1TDBL", "SQ3TDBL", "CQ1HDBL" };
	static const uint32_t wild[] = { 64, 256, UINT16_MAX, UINT32_MAX };
	static const uint64_t blocks[] = { 0, 4095, 4096, 1ull << 52,
					   UINT64_MAX };
	struct capio *disk = capio_open("nvme", "first");
	const struct capio_slice *block;

	CHECK(disk);
	CHECK(capio_call(disk, NVME_CALL_GET_BLOCKS, 1, NULL, NULL));
	CHECK_EQUAL(errno, EACCES);
	block = capio_slice(disk, "SQE_SLBA");
	for (uint32_t i = 0; i < block->info.count; i++) {
		capio_write64(block, i, blocks[i % 5]);
		capio_write64(capio_slice(disk, "BUFFER"), i, UINT64_MAX);
	}
	raise(SIGSTOP);

	srand(1);
	for (int round = 0; round < ROUNDS; round++) {
		const struct capio_slice *bell =
			capio_slice(disk, bells[round % 3]);

		capio_write32(bell, 0, wild[round % 4]);
		morello_store8(bell->caps, round % 4, rand());
		capio_write32(bell, 0, rand() % 64);
		usleep(1000);
	}
}
