// SPDX-License-Identifier: BSD-2-Clause
/*
 * Two loads from one register, ever nearer the end of DDC, beyond which there is
 * more RAM. Each must complete if it is inside, and only then.
 */
#include "bare.h"

#define END	0x80000000
#define SKIPPED 1 /* RAM is zero */

#define WRONG(first, second)                                            \
	({                                                              \
		uint64_t a = SKIPPED, b = SKIPPED, spare;               \
                                                                        \
		__asm__ volatile("ldur %0, [%3, %4]\n"                  \
				 "ldp %1, %2, [%3, %5]"                 \
				 : "+&r"(a), "+&r"(b), "=&r"(spare)     \
				 : "r"(base), "i"(first), "i"(second)); \
		(a == SKIPPED) != (base + (first) + 8 > END) ||         \
			(b == SKIPPED) != (base + (second) + 16 > END); \
	})

int test(unsigned int cpu)
{
	static struct morello_cap ddc;
	bool wrong = false;

	morello_get_ddc(&ddc);
	morello_derive(&ddc, &ddc, 0, END, MORELLO_PERM_ALL);
	morello_write_sysreg(MORELLO_DDC, &ddc);
	for (uint64_t base = END - 1024; base < END + 512; base += 8)
		wrong |= WRONG(0, 8) | WRONG(0, 192) | WRONG(0, 200) |
			 WRONG(0, 256) | WRONG(0, 504) | WRONG(-256, -64) |
			 WRONG(-256, 0) | WRONG(128, -64);
	return wrong;
}
