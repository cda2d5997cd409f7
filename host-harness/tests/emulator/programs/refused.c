// SPDX-License-Identifier: BSD-2-Clause
/* DMA across a page boundary, behind an SMMU that aborts everything. */
#include "edu.h"

#define SMMU_GBPA   0x09050044
#define GBPA_UPDATE (1u << 31)
#define GBPA_ABORT  (1u << 20)

#define TARGET 0x40100ff0

int test(unsigned int cpu)
{
	REG(32, SMMU_GBPA) = GBPA_UPDATE | GBPA_ABORT;
	enable_device();
	dma(TARGET, DEVICE_BUFFER, 100);
	REG(32, TARGET) = 0x600d;
	barrier();
	dma(DEVICE_BUFFER, TARGET, 100);
	return REG(32, TARGET) != 0x600d;
}
