// SPDX-License-Identifier: BSD-2-Clause
/* In place of ../copy.c, whose loops are A64 code. */
#include <capio/capio.h>

void capio_copy_from(void *memory, const struct morello_cap *cap, size_t offset,
		     size_t size)
{
	morello_read(memory, cap, offset, size);
}

void capio_copy_to(const struct morello_cap *cap, size_t offset,
		   const void *memory, size_t size)
{
	morello_write(cap, offset, memory, size);
}
