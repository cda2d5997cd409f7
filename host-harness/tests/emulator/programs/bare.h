/* SPDX-License-Identifier: BSD-2-Clause */
/* For test programs on the virt board, at EL1 with the MMU off. */
#ifndef BARE_H
#define BARE_H

#include <capio/morello.h>

#define REG(bits, address) (*(volatile uint##bits##_t *)(uintptr_t)(address))

/* The test puts its device in slot 1. */
#define CONFIG 0x4010008000
#define BAR    0x10000000

static inline void enable_device(void)
{
	REG(32, CONFIG + 0x10) = BAR;
	REG(16, CONFIG + 0x04) = 0x6; /* memory and bus mastering */
}

static inline void barrier(void)
{
	__asm__ volatile("dsb sy" : : : "memory");
}

/* Give the 128 bits in @slot a tag, whatever they are. */
static inline void set_tag(volatile void *slot)
{
	uint64_t cap;

	/* clang-format off */
	__asm__ volatile(MORELLO_LDR(%0, %1, 0)
			 MORELLO_SCTAG(%0, %0, %2)
			 MORELLO_STR(%0, %1, 0)
			 : "=&r"(cap) : "r"(slot), "r"(1ul) : "memory");
	/* clang-format on */
}

/* A bit for each of @count granules. */
static inline unsigned int tags_of(const void *memory, int count)
{
	unsigned int tags = 0;

	barrier();
	while (count--)
		tags = tags << 1 |
		       morello_tag((const struct morello_cap *)memory + count);
	return tags;
}

/* Each CPU runs it. What it returns is the emulator's exit status. */
int test(unsigned int cpu);

#endif
