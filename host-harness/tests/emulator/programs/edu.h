/* SPDX-License-Identifier: BSD-2-Clause */
/* The DMA engine of QEMU's edu device. */
#ifndef EDU_H
#define EDU_H

#include "bare.h"

#define DEVICE_BUFFER 0x40000

static inline void dma(uint64_t from, uint64_t to, uint64_t size)
{
	REG(64, BAR + 0x80) = from;
	REG(64, BAR + 0x88) = to;
	REG(64, BAR + 0x90) = size;
	REG(64, BAR + 0x98) = from == DEVICE_BUFFER ? 3 : 1;
	while (REG(64, BAR + 0x98) & 1)
		;
}

#endif
