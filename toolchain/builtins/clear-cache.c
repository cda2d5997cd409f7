// SPDX-License-Identifier: BSD-2-Clause
/* Makes instructions that were written to [@start, @end) visible to fetches. */
#include <stdint.h>

/* Each line is named by an address in the range, which is within the bounds. */
#define EACH_LINE(instruction, log2_words)                               \
	for (char *p = start; p < (char *)end;                           \
	     p = __builtin_align_up(p + 1,                               \
				    (uint64_t)4 << ((log2_words) & 15))) \
	__asm__ volatile(instruction ", %0" : : "r"(p) : "memory")

void __clear_cache(void *start, void *end)
{
	uint64_t cache_type;

	__asm__("mrs %0, ctr_el0" : "=r"(cache_type));
	EACH_LINE("dc cvau", cache_type >> 16);
	__asm__ volatile("dsb ish" : : : "memory");
	EACH_LINE("ic ivau", cache_type);
	__asm__ volatile("dsb ish; isb" : : : "memory");
}
