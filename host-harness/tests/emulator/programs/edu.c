// SPDX-License-Identifier: BSD-2-Clause
/* DMA by copying: QEMU's edu device writes 17 bytes back where it read them. */
#include "bare.h"

#define DEVICE_BUFFER 0x40000

static struct morello_cap memory[4];

static void dma(uint64_t from, uint64_t to, uint64_t command)
{
	REG(64, BAR + 0x80) = from;
	REG(64, BAR + 0x88) = to;
	REG(64, BAR + 0x90) = 17;
	REG(64, BAR + 0x98) = command;
	while (REG(64, BAR + 0x98) & 1)
		;
}

int test(unsigned int cpu)
{
	for (int i = 0; i < 4; i++)
		morello_get_ddc(&memory[i]);
	barrier();
	enable_device();
	dma((uint64_t)&memory[1], DEVICE_BUFFER, 1);
	if (tags_of(memory, 4) != 0xf)
		return 0xff;
	dma(DEVICE_BUFFER, (uint64_t)&memory[1], 3);
	return tags_of(memory, 4);
}
