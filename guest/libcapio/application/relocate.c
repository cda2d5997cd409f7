// SPDX-License-Identifier: BSD-2-Clause
/* Runs inside the compartment, at the start of its first call. */
#include <elf.h>
#include <stdint.h>

/* From application.ld. Hidden, so that their addresses need no relocation. */
#pragma GCC visibility push(hidden)
extern char capio_image[];
extern const Elf64_Rela capio_relocations[], capio_relocations_end[];
#pragma GCC visibility pop

void capio_relocate(void)
{
	uintptr_t base = (uintptr_t)capio_image;

	for (const Elf64_Rela *at = capio_relocations;
	     at != capio_relocations_end; at++) {
		uint32_t type = ELF64_R_TYPE(at->r_info);

		if (type == R_AARCH64_RELATIVE)
			*(uintptr_t *)(base + at->r_offset) =
				base + at->r_addend;
		else if (type != R_AARCH64_NONE)
			__builtin_trap();
	}
}
