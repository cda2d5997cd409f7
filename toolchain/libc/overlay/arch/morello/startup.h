/* SPDX-License-Identifier: BSD-2-Clause */
/* What the kernel gives a new process. See docs/reference/purecap-abi.md. */
#ifndef STARTUP_H
#define STARTUP_H

#include <elf.h>
#include "capability.h"

#define AT_CHERI_EXEC_RW_CAP 60
#define AT_CHERI_EXEC_RX_CAP 61

struct auxv_entry {
	unsigned long type;
	uintptr_t value;
};

/* Returns the entry that ends the vector, whose value is 0, if there is none. */
static inline struct auxv_entry *auxv_find(void *auxv, unsigned long type)
{
	struct auxv_entry *entry = auxv;

	while (entry->type && entry->type != type)
		entry++;
	return entry;
}

static inline uintptr_t auxv_get(void *auxv, unsigned long type)
{
	return auxv_find(auxv, type)->value;
}

/* The executable's program header of this type, or NULL. */
static inline const Elf64_Phdr *find_segment(void *auxv, Elf64_Word type)
{
	const Elf64_Phdr *segment = (void *)auxv_get(auxv, AT_PHDR);

	for (size_t n = auxv_get(auxv, AT_PHNUM); n; n--, segment++)
		if (segment->p_type == type)
			return segment;
	return NULL;
}

hidden void __init_main_thread(void *auxv, void *stack);

#endif
