// SPDX-License-Identifier: BSD-2-Clause
/* Load a capability from memory into C20 for ever. Exit if it has no tag. */
#include "bare.h"

static struct morello_cap slot;

int test(unsigned int cpu)
{
	morello_get_ddc(&slot);
	morello_derive(&slot, &slot, 0x1234, 0x20, MORELLO_PERM_LOAD);
	morello_set_address(&slot, &slot, 0x1240);

	/* A vector base may have low bits, which a saved state must keep. */
	__asm__ volatile("msr vbar_el1, %0" : : "r"(0x801ul));

	/* clang-format off */
	__asm__ volatile(MORELLO_LDR(c20, %0, 0)
			 MORELLO_MSR(MORELLO_CID_EL0, c20)
			 "mov x21, 0\n"
			 "1: add x21, x21, 1\n"
			 MORELLO_LDR(c20, %0, 0)
			 MORELLO_GCTAG(x22, c20)
			 "cbnz x22, 1b"
			 : : "r"(&slot) : "x20", "x21", "x22", "memory");
	/* clang-format on */
	return 1;
}
