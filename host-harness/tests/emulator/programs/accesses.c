// SPDX-License-Identifier: BSD-2-Clause
/* Accesses of each width to an e1000e, and one that fails in each way. */
#include "bare.h"

#define RAL0 0x5400

int test(unsigned int cpu)
{
	struct morello_cap root, slice, bad;

	enable_device();
	REG(32, BAR + RAL0) = 0x11223344;
	(void)REG(8, BAR + RAL0);
	(void)REG(16, BAR + RAL0);
	(void)REG(32, BAR + RAL0);
	REG(64, BAR + RAL0 + 8) = 0xfedcba9876543210;

	morello_get_ddc(&root);
	morello_derive(&slice, &root, BAR + RAL0, 4,
		       MORELLO_PERM_LOAD | MORELLO_PERM_GLOBAL);
	morello_load32(&slice, 0);
	morello_store32(&slice, 0, 0);
	morello_load64(&slice, 0);
	morello_load8(&slice, (uintptr_t)&root - BAR - RAL0);
	morello_load8(&slice, 1ull << 60);

	morello_set_address(&bad, &root, 9);
	morello_seal(&bad, &slice, &bad);
	morello_load16(&bad, 2);
	*(volatile uint64_t *)&bad = BAR + RAL0;
	morello_store8(&bad, 1, 0);
	return 0;
}
