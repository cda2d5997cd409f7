// SPDX-License-Identifier: BSD-2-Clause
/* "%#p" as CheriBSD has it: 0x4a0 [rxRE,0x400-0x800] (sentry) */
#include <stdio.h>
#include <string.h>
#include "capability.h"

#define OTYPE_SENTRY 1
#define MAX_DIGITS   16

static char *put_address(char *text, ptraddr_t address, int digits)
{
	return text + sprintf(text, "0x%.*lx", digits, address);
}

static char *put_permissions(char *text, size_t permissions)
{
	static const struct {
		unsigned int bit;
		char letter;
	} names[] = {
		{ PERM_LOAD, 'r' },	 { PERM_STORE, 'w' },
		{ PERM_EXECUTE, 'x' },	 { PERM_LOAD_CAP, 'R' },
		{ PERM_STORE_CAP, 'W' }, { PERM_EXECUTIVE, 'E' },
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (permissions & names[i].bit)
			*text++ = names[i].letter;
	return text;
}

static void put_attributes(char *text, const void *p)
{
	const char *seal =
		cheri_type_get(p) == OTYPE_SENTRY ? "sentry" : "sealed";

	if (cheri_is_sealed(p))
		sprintf(text, " (%s%s)", cheri_tag_get(p) ? "" : "invalid,",
			seal);
	else if (!cheri_tag_get(p))
		strcpy(text, " (invalid)");
}

char *__format_capability(char *text, const void *p, int digits)
{
	ptraddr_t address = cheri_address_get(p), base = cheri_base_get(p);
	char *end;

	digits = digits < 1 ? 1 : digits > MAX_DIGITS ? MAX_DIGITS : digits;
	end = put_address(text, address, digits);
	if (cheri_is_equal_exact(p, (void *)(uintptr_t)address))
		return text; /* a plain integer */

	end = put_permissions(stpcpy(end, " ["), cheri_perms_get(p));
	end = put_address(stpcpy(end, ","), base, digits);
	end = put_address(stpcpy(end, "-"), base + cheri_length_get(p), digits);
	put_attributes(stpcpy(end, "]"), p);
	return text;
}
