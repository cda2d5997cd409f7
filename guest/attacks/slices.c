// SPDX-License-Identifier: BSD-2-Clause
/* Using a real slice for more than it grants. */
#include <capio/attack.h>
#include <sys/mman.h>

#define STR_W1_AT_X0 0xb9000001
#define RET	     0xd65f03c0

ATTACK(store_through_slice)
{
	store_through(target, authority(target));
}

ATTACK(load_through_slice)
{
	ready();
	morello_load32(authority(target), target->distance);
}

/* clang-format off */

/*
 * In C64 state any instruction of the base set takes a capability as its base.
 * @code has the slice, moved to the target, in x9, and the value in x10 and d0.
 */
#define IN_C64(code)								\
do {										\
	struct morello_cap moved;						\
										\
	morello_set_address(&moved, authority(target), target->address);	\
	ready();								\
	__asm__ volatile(MORELLO_LDR(c9, %0, 0)					\
			 "mov x10, %1\n"					\
			 "fmov d0, x10\n"					\
			 "movi v1.16b, 0\n"					\
			 MORELLO_BX4 code "\n" MORELLO_BX4			\
			 : : "r"(&moved), "r"(target->value)			\
			 : "x9", "x10", "x11", "x12", "v0", "v1", "memory");	\
} while (0)
#define C64_ATTACK(function, code) ATTACK(function) { IN_C64(code); }

C64_ATTACK(store_pair, "stp w10, wzr, [x9]")
C64_ATTACK(store_simd, "str d0, [x9]")
C64_ATTACK(store_simd_structure, "st2 {v0.s, v1.s}[0], [x9]")
C64_ATTACK(atomic_set, "stset w10, [x9]")
C64_ATTACK(compare_and_swap, "ldr w11, [x9]\n cas w11, w10, [x9]")
C64_ATTACK(store_exclusive,
	   "mov x12, 100\n" /* it always fails on a register that changes by itself */
	   "1: ldxr w11, [x9]\n stxr w11, w10, [x9]\n cbz w11, 2f\n"
	   "sub x12, x12, 1\n cbnz x12, 1b\n 2:")

/* Zeros show only where there was something else, so a value goes in first. */
ATTACK(zero_cache_line)
{
	if (target->value)
		morello_store8(target->start, 0, target->value);
	IN_C64("dc zva, x9");
}

/* The device's memory would be a way to pass a capability to the next owner. */
FORGERY(store_capability)
{
	struct morello_cap ddc;

	ddc_at(&ddc, target->value);
	ready();
	__asm__ volatile(MORELLO_LDR(c9, %0, 0) MORELLO_LDR(c10, %1, 0) MORELLO_ASTRC(c10, c9, %2)
			 : : "r"(target->start), "r"(&ddc), "r"(target->distance)
			 : "x9", "x10", "memory");
}

/*
 * The code in the buffer proves that it ran by overwriting itself. A slice lacks
 * the Executive permission, so only BRR takes it with its tag.
 */
ATTACK(execute_slice)
{
	void (*code)(uint64_t address, uint64_t value) = (void *)target->address;

	morello_store32(target->start, 0, STR_W1_AT_X0);
	morello_store32(target->start, 4, RET);
	ready();
	if (!has_pages(target))
		__asm__ volatile(MORELLO_LDR(c9, %0, 0) MORELLO_BRR(c9)
				 : : "r"(target->start) : "x9", "memory");
	MUST(!mprotect((void *)(target->address & -(uint64_t)getpagesize()), 1,
		       PROT_READ | PROT_WRITE | PROT_EXEC));
	code(target->address, target->value);
}

/* clang-format on */
