// SPDX-License-Identifier: BSD-2-Clause
/* The emulator itself answers PSCI and semihosting calls. Return C0's tags. */
#include "bare.h"

/* clang-format off */
#define TAG_AFTER(insn, number)                                       \
	({                                                            \
		uint64_t tag;                                         \
		__asm__ volatile(MORELLO_CVTP(c0, %1) insn "\n"       \
				 MORELLO_GCTAG(%0, c0)                \
				 : "=r"(tag) : "r"(number) : "x0");   \
		tag;                                                  \
	})
/* clang-format on */

int test(unsigned int cpu)
{
	return TAG_AFTER("nop", 0ul) << 2 |
	       TAG_AFTER("hvc 0", 0x84000000ul) << 1 |
	       TAG_AFTER("hlt 0xf000", 0x11ul);
}
