// SPDX-License-Identifier: BSD-2-Clause
// A mask on 128 bits would clear the bounds, and a round trip through a plain
// integer would be folded away and keep the tag.
#include <cheriintrin.h>
#include <stdint.h>

#include "check.h"

__attribute__((noinline)) char *round_down(char *p)
{
	return (char *)((uintptr_t)p & ~(size_t)15);
}

__attribute__((noinline)) char *through_long(char *p)
{
	return (char *)(uintptr_t)(unsigned long)p;
}

__attribute__((noinline)) char *through_halves(char *p)
{
	union {
		char *p;
		unsigned long half[2];
	} from = { p }, to;

	to.half[0] = from.half[0];
	to.half[1] = from.half[1];
	return to.p;
}

int main(void)
{
	_Alignas(16) char object[40];

	CHECK(cheri_is_equal_exact(round_down(object + 21), object + 16));
	CHECK(cheri_is_equal_exact(__builtin_align_up(OPAQUE(object + 1), 16),
				   object + 16));
	CHECK(through_long(object) == object);
	CHECK(!cheri_tag_get(through_long(object)));
	CHECK(cheri_is_equal_exact(through_halves(object),
				   cheri_tag_clear(object)));
}
