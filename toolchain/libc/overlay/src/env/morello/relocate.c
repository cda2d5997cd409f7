// SPDX-License-Identifier: BSD-2-Clause
/*
 * Makes the capabilities that the executable cannot store. This runs before
 * the capability table is filled, so it uses no global and no constant data.
 */
#include <sys/mman.h>
#include "atomic.h"
#include "startup.h"
#include "syscall.h"

/* The linker's symbols, from crt1.S. */
struct layout {
	ptraddr_t relocs, relocs_end;
	ptraddr_t table, table_end, text_end;
	ptraddr_t relro, relro_end;
};

struct cap_reloc {
	ptraddr_t location, base;
	size_t offset, length;
	enum {
		NOTHING,
		DATA,
		CONSTANT,
		FUNCTION,
		LABEL
	} kind;
};

static void protect(void *image, ptraddr_t start, ptraddr_t end)
{
	if (start != end &&
	    __syscall(SYS_mprotect, cheri_address_set(image, start),
		      end - start, PROT_READ))
		a_crash();
}

hidden void __relocate(void *auxv, const struct layout *layout)
{
	void *image = (void *)auxv_get(auxv, AT_CHERI_EXEC_RW_CAP);
	void *code = (void *)auxv_get(auxv, AT_CHERI_EXEC_RX_CAP);
	void *data = cheri_perms_and(image, PERMS_DATA);
	void *constant = cheri_perms_and(image, PERMS_CONSTANT);
	const struct cap_reloc *reloc = cheri_address_set(code, layout->relocs);

	code = cheri_bounds_set_exact(cheri_address_set(code, layout->table),
				      layout->text_end - layout->table);
	code = cheri_perms_and(code,
			       PERMS_CONSTANT | PERM_EXECUTE | PERM_EXECUTIVE);

	for (; cheri_address_get(reloc) < layout->relocs_end; reloc++) {
		char *value;

		if (reloc->kind == NOTHING)
			continue;
		if (reloc->kind < FUNCTION) {
			value = cheri_address_set(
				reloc->kind == DATA ? data : constant,
				reloc->base);
			value = cheri_bounds_set_exact(value, reloc->length);
			value += reloc->offset;
		} else {
			value = cheri_address_set(code,
						  reloc->base + reloc->offset);
			if (reloc->kind == FUNCTION)
				value = cheri_sentry_create(value);
		}
		*(void **)cheri_address_set(data, reloc->location) = value;
	}

	protect(image, layout->table, layout->table_end);
	protect(image, layout->relro, layout->relro_end);
}
