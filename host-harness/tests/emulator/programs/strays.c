// SPDX-License-Identifier: BSD-2-Clause
/* DMA that starts in the gap below RAM and runs into it, copied and mapped. */
#include "bare.h"

#define RAM	      0x40000000
#define EDU	      (BAR + 0x100000)
#define DEVICE_BUFFER 0x40000

static volatile uint64_t ring[8][2] __attribute__((aligned(128)));

static void edu_write(uint64_t to, uint64_t size)
{
	REG(64, EDU + 0x80) = DEVICE_BUFFER;
	REG(64, EDU + 0x88) = to;
	REG(64, EDU + 0x90) = size;
	REG(64, EDU + 0x98) = 3;
	while (REG(64, EDU + 0x98) & 1)
		;
}

int test(unsigned int cpu)
{
	enable_device();
	REG(32, CONFIG + 0x8000 + 0x10) = EDU;
	REG(16, CONFIG + 0x8000 + 0x04) = 0x6;

	ring[0][0] = RAM - 16;
	ring[0][1] = 0x01000000 | 256;
	REG(32, BAR + 0x3800) = (uintptr_t)ring;
	REG(32, BAR + 0x3808) = sizeof(ring);
	REG(32, BAR + 0x400) = 0xa;
	REG(32, BAR + 0x3818) = 1;

	REG(8, RAM) = 0xff;
	edu_write(RAM - 32, 64);
	edu_write(BAR + 0xd0, 4);
	return REG(8, RAM);
}
