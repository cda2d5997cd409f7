// SPDX-License-Identifier: BSD-2-Clause
/* Tag every granule of the memory that a test gives to its device, and idle. */
#include "bare.h"

#define ARENA	    0x41000000ul
#define ARENA_BYTES 0x4000
#define READY	    (ARENA + ARENA_BYTES)

int test(unsigned int cpu)
{
	for (uintptr_t slot = ARENA; slot < READY; slot += 16)
		set_tag((void *)slot);
	barrier();
	REG(32, READY) = 1;
	for (;;)
		__asm__ volatile("wfi");
}
