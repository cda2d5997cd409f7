/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The shape of a packet copy, whatever kind of pointer reaches the device's
 * buffer. The widest access that A64 can make through a capability is one Q
 * register, so that side moves 16 bytes at a time. A ragged end is covered by
 * moving the last 32 bytes, some of them for the second time.
 *
 * The file that uses this says how to work with %[at], its place in the buffer:
 *
 *	START			point it at %[offset] in %[buffer]
 *	ADVANCE(bytes)		move it by a constant
 *	SEEK			move it by %[left], which is negative
 *	LOAD_Q(q, bytes)	access register Q@q, @bytes past it
 *	STORE_Q(q, bytes)
 */
#ifndef LIBCAPIO_COPY_LOOP_H
#define LIBCAPIO_COPY_LOOP_H

#define COPY_MINIMUM 32

/* clang-format off */
#define READ_32		LOAD_Q(0, 0) LOAD_Q(1, 16) \
			"st1 {v0.16b, v1.16b}, [%[memory]], #32\n"
#define READ_64		LOAD_Q(0, 0) LOAD_Q(1, 16) LOAD_Q(2, 32) LOAD_Q(3, 48) \
			"st1 {v0.16b-v3.16b}, [%[memory]], #64\n"
#define WRITE_32	"ld1 {v0.16b, v1.16b}, [%[memory]], #32\n" \
			STORE_Q(0, 0) STORE_Q(1, 16)
#define WRITE_64	"ld1 {v0.16b-v3.16b}, [%[memory]], #64\n" \
			STORE_Q(0, 0) STORE_Q(1, 16) STORE_Q(2, 32) STORE_Q(3, 48)

/* @way is READ or WRITE. It spoils the variables @memory_ and @size_. */
#define COPY_LOOP(way, buffer_, offset_, memory_, size_) do { \
	uint64_t at_; \
	\
	__asm__ volatile(START \
			 "subs %[left], %[left], #64\n" \
			 "b.lo 2f\n" \
			 "1:\n" way##_64 ADVANCE(64) \
			 "subs %[left], %[left], #64\n" \
			 "b.hs 1b\n" \
			 "2: tbz %[left], #5, 3f\n" \
			 way##_32 ADVANCE(32) \
			 "3: ands %[left], %[left], #31\n" \
			 "b.eq 4f\n" \
			 "sub %[left], %[left], #32\n" \
			 "add %[memory], %[memory], %[left]\n" \
			 SEEK way##_32 \
			 "4:" \
			 : [at] "=&r"(at_), [left] "+&r"(size_), [memory] "+&r"(memory_) \
			 : [buffer] "r"(buffer_), [offset] "r"(offset_) \
			 : "v0", "v1", "v2", "v3", "cc", "memory"); \
} while (0)
/* clang-format on */

#endif
