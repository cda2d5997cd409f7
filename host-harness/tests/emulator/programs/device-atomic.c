// SPDX-License-Identifier: BSD-2-Clause
/* A compare-and-swap on a device register. */
#include "bare.h"

#define MTA 0x5200

int test(unsigned int cpu)
{
	uint32_t expected = 0;

	enable_device();
	return __atomic_compare_exchange_n(&REG(32, BAR + MTA), &expected, 7,
					   false, __ATOMIC_RELAXED,
					   __ATOMIC_RELAXED);
}
