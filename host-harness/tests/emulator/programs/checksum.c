// SPDX-License-Identifier: BSD-2-Clause
/*
 * DMA through a mapping made for reading: the e1000e stores a UDP checksum into
 * the frame that it sends. Sent again, the frame gets the very same bytes.
 */
#include "bare.h"

static volatile uint64_t ring[8][2] __attribute__((aligned(128)));
static uint8_t frame[64] __attribute__((aligned(16))) = {
	[12] = 0x08, [14] = 0x45, [17] = 50, [23] = 17, [39] = 30,
};

static void send(int index)
{
	ring[index][0] = (uintptr_t)frame;
	/* An extended data descriptor that ends a packet and asks for a checksum. */
	ring[index][1] = 2ull << 40 | 0x21100000 | sizeof(frame);
	barrier();
	REG(32, BAR + 0x3818) = index + 1;
}

int test(unsigned int cpu)
{
	enable_device();
	REG(32, BAR + 0x3800) = (uintptr_t)ring;
	REG(32, BAR + 0x3808) = sizeof(ring);
	REG(32, BAR + 0x400) = 0xa;
	send(0);
	for (int i = 0; i < 4; i++)
		set_tag(&frame[16 * i]);
	send(1);
	return tags_of(frame, 4);
}
