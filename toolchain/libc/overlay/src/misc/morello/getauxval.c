// SPDX-License-Identifier: BSD-2-Clause
#include <errno.h>
#include <sys/auxv.h>
#include "libc.h"
#include "startup.h"

static uintptr_t look_up(unsigned long type)
{
	const struct auxv_entry *entry = auxv_find(libc.auxv, type);

	if (!entry->type)
		errno = ENOENT;
	return entry->value;
}

unsigned long __getauxval(unsigned long type)
{
	return look_up(type);
}
weak_alias(__getauxval, getauxval);

void *getauxptr(unsigned long type)
{
	return (void *)look_up(type);
}
