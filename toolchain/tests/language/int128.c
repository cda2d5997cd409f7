// SPDX-License-Identifier: BSD-2-Clause
// __int128 is a true 128-bit integer, under each of its names.
#include "check.h"

typedef unsigned mode_ti __attribute__((mode(TI)));

static __int128 big = (__int128)3 << 100;

int main(void)
{
	__uint128_t product = (unsigned __int128)OPAQUE(-1UL) * OPAQUE(-1UL);
	mode_ti all = OPAQUE(-1);
	__int128_t result;

	CHECK_EQUAL(product >> 64, -2);
	CHECK_EQUAL(product, 1);
	CHECK_EQUAL(all >> 120, 255);
	CHECK(all + 1 == 0 && product < all);
	CHECK_EQUAL(OPAQUE(big) / OPAQUE(1L << 62), 3L << 38);
	CHECK((double)OPAQUE(big) == 0x3p100);
	CHECK(__builtin_mul_overflow(OPAQUE(big), big, &result));
	CHECK(!__builtin_add_overflow(OPAQUE(big), big, &result));
	CHECK_EQUAL(result >> 100, 6);

	struct {
		unsigned __int128 narrow : 5, word : 32, wide : 100;
	} bits = { 0 };

	CHECK(bits.narrow - 1 < 0);
	CHECK_EQUAL(bits.word - 1, 0xffffffff);
	CHECK_EQUAL(--bits.wide >> 96, 15);
}
