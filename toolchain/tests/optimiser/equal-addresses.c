// SPDX-License-Identifier: BSD-2-Clause
// LLVM would use either of two pointers that compare equal.
#include <cheriintrin.h>
#include <stdint.h>

#include "check.h"

__attribute__((noinline)) char *choose(char *a, char *b)
{
	return a == b ? a : b;
}

__attribute__((noinline)) uintptr_t choose_integer(uintptr_t a, uintptr_t b)
{
	return a == b ? a : b;
}

char global[16];

__attribute__((noinline)) void keep_if_known(char **to, char *p)
{
	if (p == global)
		*to = p;
	if (!p)
		to[0] = to[1] = p;
}

__attribute__((noinline)) char *walk(char *p, char *end)
{
	while (p != end)
		*p++ = 0;
	return p;
}

__attribute__((noinline)) char *rebase(char *base, char *p)
{
	return base + (p - base);
}

int main(void)
{
	char *wide = OPAQUE(&global[0]), *narrow = cheri_bounds_set(wide, 4);
	char *zero = cheri_address_set(wide, 0), *kept[2];

	CHECK_EQUAL(cheri_length_get(choose(narrow, wide)), 4);
	CHECK_EQUAL(cheri_length_get(choose(wide, narrow)), 16);
	CHECK(cheri_tag_get(
		choose_integer((uintptr_t)wide, cheri_address_get(wide))));
	keep_if_known(kept, narrow);
	CHECK_EQUAL(cheri_length_get(kept[0]), 4);
	keep_if_known(kept, zero);
	CHECK(cheri_is_equal_exact(kept[1], zero));
	CHECK(!cheri_is_equal_exact(kept[1], (char *)0));
	CHECK_EQUAL(cheri_length_get(walk(narrow, wide + 3)), 4);
	CHECK_EQUAL(cheri_length_get(rebase(narrow, wide + 1)), 4);
}
