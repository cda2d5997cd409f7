// SPDX-License-Identifier: BSD-2-Clause
/*
 * Calls a function in a 2 MiB block, maps the block elsewhere, and calls again.
 * The TLB invalidation names another page of the block, which is enough.
 */
#include "bare.h"

#define RAM    0x40000000ul
#define FIRST  (RAM + 0x400000)
#define SECOND (RAM + 0x600000)
#define WINDOW 0x80000000ul
#define OFFSET 0x5000

#define BLOCK	     0x701 /* global, accessed, inner shareable */
#define TABLE	     0x3
#define NORMAL	     0xfful
#define TCR_39_BITS  (25ul | 1ul << 23)
#define SCTLR_MMU_ON 1

static volatile uint64_t level1[512] __attribute__((aligned(4096)));
static volatile uint64_t level2[512] __attribute__((aligned(4096)));

static void place_function(uint64_t block, uint32_t result)
{
	REG(32, block + OFFSET) =
		0x52800000 | result << 5;	  /* mov w0, #result */
	REG(32, block + OFFSET + 4) = 0xd65f03c0; /* ret */
}

static void enable_mmu(void)
{
	uint64_t control;

	level1[RAM >> 30] = RAM | BLOCK;
	level1[WINDOW >> 30] = (uintptr_t)level2 | TABLE;
	__asm__ volatile(
		"msr mair_el1, %1; msr tcr_el1, %2; msr ttbr0_el1, %3\n"
		"dsb sy; ic iallu; dsb sy; isb\n"
		"mrs %0, sctlr_el1; orr %0, %0, %4\n"
		"msr sctlr_el1, %0; isb"
		: "=&r"(control)
		: "r"(NORMAL), "r"(TCR_39_BITS), "r"(level1), "i"(SCTLR_MMU_ON)
		: "memory");
}

static int call_in(uint64_t block)
{
	level2[0] = 0;
	__asm__ volatile("dsb sy; tlbi vae1, %0; dsb sy" ::"r"(WINDOW >> 12));
	level2[0] = block | BLOCK;
	__asm__ volatile("dsb sy; isb" ::: "memory");
	return ((int (*)(void))(WINDOW + OFFSET))();
}

int test(unsigned int cpu)
{
	place_function(FIRST, 1);
	place_function(SECOND, 2);
	enable_mmu();
	return call_in(FIRST) != 1 || call_in(SECOND) != 2;
}
