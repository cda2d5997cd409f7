// SPDX-License-Identifier: BSD-2-Clause
/*
 * Packet copies. The widest access that A64 can make through a capability is
 * one Q register, so these move runs of 16 bytes. A ragged end is covered by
 * moving the last 32 bytes, some of them for the second time.
 */
#include <capio/capio.h>

#define LONG_STEP  64
#define SHORT_STEP 32

/* clang-format off */
/* LDUR and STUR of register Q@q, @at bytes past the address of %[cap]. */
#define LOAD_Q(q, at)	MORELLO_INSN2(0xe2200c00 | (at << 12) | q, none, %[cap])
#define STORE_Q(q, at)	MORELLO_INSN2(0xe2200800 | (at << 12) | q, none, %[cap])

#define READ_32(at)	LOAD_Q(0, at) LOAD_Q(1, (at + 16)) \
			"stp q0, q1, [%[memory]], #32\n"
#define WRITE_32(at)	"ldp q0, q1, [%[memory]], #32\n" \
			STORE_Q(0, at) STORE_Q(1, (at + 16))

/* Runs @move for each @step of the @size bytes, a multiple of it, at @skip. */
#define MOVE(move, step, skip, size) do { \
	uint64_t cap_, left_ = (size); \
	uint64_t address_ = morello_address(cap) + offset + (skip); \
	uintptr_t memory_ = (uintptr_t)memory + (skip); \
	\
	__asm__ volatile(MORELLO_LDR(%[cap], %[slot], 0) \
			 "1:\n" MORELLO_SCVALUE(%[cap], %[cap], %[address]) \
			 move \
			 "add %[address], %[address], %[by]\n" \
			 "subs %[left], %[left], %[by]\n" \
			 "b.ne 1b" \
			 : [cap] "=&r"(cap_), [left] "+&r"(left_), \
			   [memory] "+&r"(memory_), [address] "+&r"(address_) \
			 : [slot] "r"(cap), [by] "I"(step) \
			 : "v0", "v1", "cc", "memory"); \
} while (0)

/* For at least SHORT_STEP bytes. */
#define COPY(move_32) do { \
	size_t done = size - size % LONG_STEP; \
	\
	if (done) \
		MOVE(move_32(0) move_32(32), LONG_STEP, 0, done); \
	if (size - done > SHORT_STEP) \
		MOVE(move_32(0), SHORT_STEP, done, SHORT_STEP); \
	if (size != done) \
		MOVE(move_32(0), SHORT_STEP, size - SHORT_STEP, SHORT_STEP); \
} while (0)
/* clang-format on */

void capio_copy_from(void *memory, const struct morello_cap *cap, size_t offset,
		     size_t size)
{
	if (size < SHORT_STEP)
		morello_read(memory, cap, offset, size);
	else
		COPY(READ_32);
}

void capio_copy_to(const struct morello_cap *cap, size_t offset,
		   const void *memory, size_t size)
{
	if (size < SHORT_STEP)
		morello_write(cap, offset, memory, size);
	else
		COPY(WRITE_32);
}
