// SPDX-License-Identifier: BSD-2-Clause
/* DMA by copying: QEMU's edu device writes 17 bytes back where it read them. */
#include "edu.h"

static struct morello_cap memory[4];

int test(unsigned int cpu)
{
	for (int i = 0; i < 4; i++)
		morello_get_ddc(&memory[i]);
	barrier();
	enable_device();
	dma((uint64_t)&memory[1], DEVICE_BUFFER, 17);
	if (tags_of(memory, 4) != 0xf)
		return 0xff;
	dma(DEVICE_BUFFER, (uint64_t)&memory[1], 17);
	return tags_of(memory, 4);
}
