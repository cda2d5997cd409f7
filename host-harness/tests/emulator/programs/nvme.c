// SPDX-License-Identifier: BSD-2-Clause
/* DMA by mapping: a sector goes to an NVMe disk, and comes back unchanged. */
#include "bare.h"

#define SECTOR_SLOTS (512 / 16)

static struct {
	volatile uint32_t commands[256][16], completions[256][4];
} __attribute__((aligned(4096))) queues[2];
static struct morello_cap memory[SECTOR_SLOTS + 2]
	__attribute__((aligned(4096)));

static void submit(int queue, int index, uint32_t opcode,
		   const volatile void *data, uint32_t dword10,
		   uint32_t dword11)
{
	volatile uint32_t *command = queues[queue].commands[index];

	command[0] = opcode;
	command[1] = queue; /* the namespace */
	command[6] = (uintptr_t)data;
	command[10] = dword10;
	command[11] = dword11;
	REG(32, BAR + 0x1000 + 8 * queue) = index + 1;
	while (!(queues[queue].completions[index][3] & 1 << 16))
		;
}

int test(unsigned int cpu)
{
	for (int i = 0; i < SECTOR_SLOTS + 2; i++)
		morello_get_ddc(&memory[i]);
	barrier();
	enable_device();
	REG(32, BAR + 0x24) = 3 << 16 | 3;
	REG(64, BAR + 0x28) = (uintptr_t)queues[0].commands;
	REG(64, BAR + 0x30) = (uintptr_t)queues[0].completions;
	REG(32, BAR + 0x14) = 4 << 20 | 6 << 16 | 1;
	submit(0, 0, 5, queues[1].completions, 3 << 16 | 1, 1);
	submit(0, 1, 1, queues[1].commands, 3 << 16 | 1, 1 << 16 | 1);

	submit(1, 0, 1, &memory[1], 0, 0);
	if (tags_of(memory, 2) != 3)
		return 0xff;
	submit(1, 1, 2, &memory[1], 0, 0);
	return tags_of(memory, 2) | tags_of(&memory[SECTOR_SLOTS], 2) << 2;
}
