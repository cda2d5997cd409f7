// SPDX-License-Identifier: BSD-2-Clause
/* Packet copies through a capability. */
#include "copy-loop.h"

#include <capio/capio.h>

/* clang-format off */
/* ADD, LDUR and STUR, on the capability in %[at]. */
#define ADD(x)		  MORELLO_INSN3(0xc2a06000, %[at], %[at], x)
#define START		  MORELLO_LDR(%[at], %[buffer], 0) ADD(%[offset])
#define ADVANCE(bytes)	  MORELLO_INSN2(0x02000000 | (bytes << 10), %[at], %[at])
#define SEEK		  ADD(%[left])
#define LOAD_Q(q, bytes)  MORELLO_INSN2(0xe2200c00 | (bytes << 12) | q, none, %[at])
#define STORE_Q(q, bytes) MORELLO_INSN2(0xe2200800 | (bytes << 12) | q, none, %[at])
/* clang-format on */

void capio_copy_from(void *memory, const struct morello_cap *cap, size_t offset,
		     size_t size)
{
	if (size < COPY_MINIMUM)
		morello_read(memory, cap, offset, size);
	else
		COPY_LOOP(READ, cap, offset, memory, size);
}

void capio_copy_to(const struct morello_cap *cap, size_t offset,
		   const void *memory, size_t size)
{
	if (size < COPY_MINIMUM)
		morello_write(cap, offset, memory, size);
	else
		COPY_LOOP(WRITE, cap, offset, memory, size);
}
