// SPDX-License-Identifier: BSD-2-Clause
// The result of an operator is the capability of one operand, at a new address.
#include "check.h"
#include <cheri.h>
#include <stdint.h>

static _Alignas(64) char left[64], right[128];

#define CHECK_IS(value, pointer) CHECK(cheri_is_equal_exact(value, pointer))

int main(void)
{
	uintptr_t p = OPAQUE((uintptr_t)left), q = OPAQUE((uintptr_t)right);
	uintptr_t offset __attribute__((cheri_no_provenance)) = OPAQUE(3);
	size_t n = OPAQUE(5);

	CHECK_IS(p + n, left + 5);
	CHECK_IS(n + p, left + 5);
	CHECK_IS((uintptr_t)5 + p, left + 5);
	CHECK_IS((n ? (uintptr_t)5 : 6) + p, left + 5);
	CHECK_IS(offset + p, left + 3);
	CHECK_IS(p + 9 - n, left + 4);
	CHECK_IS(1 | p, left + 1);
	CHECK_IS(2 ^ p, left + 2);
	CHECK_IS(1 * p, left);
	CHECK_IS((p + 17) & ~(size_t)15, left + 16);
	CHECK_IS((p + 17) & -16, left + 16);
	CHECK_IS((p + 17) / 1, left + 17);
	CHECK_IS((size_t)(q & 7) | p, left);
	CHECK_IS(n ? p : q, left);
	CHECK_IS(p ?: q, left);
	CHECK_IS((intptr_t)p, left);
	CHECK(!cheri_tag_get((size_t)p * 2 - p));

#pragma clang diagnostic ignored "-Wcheri-provenance"
	CHECK_IS(p + (q & 7), left);
	CHECK_IS(q | (p & 7), right);

	uintptr_t r = p;

	CHECK_IS(r += (q + 8) & 15, left + 8);
	CHECK_IS(r++, left + 8);
	CHECK_IS(++r, left + 10);
	CHECK_IS(r--, left + 10);
	CHECK_IS(r &= ~3, left + 8);
	CHECK_IS(r += (__int128)1, left + 9);
	CHECK_IS(r, left + 9);

	r = cheri_low_bits_set(cheri_low_bits_or(p, 3), 7, 4);
	CHECK_EQUAL(cheri_low_bits_get(r, 7), 4);
	CHECK_IS(cheri_low_bits_clear(r, 7), left);

	// An address may leave its bounds by 8 KiB, but not by much more.
	CHECK_IS(OPAQUE(p - 8192) + 8192, left);
	CHECK_IS(OPAQUE(p + 64 + 8192) - 8192, left + 64);
	CHECK(!cheri_tag_get(OPAQUE(p + 65536) - 65536));

// Nothing brings back what a plain integer has lost.
#pragma clang diagnostic ignored "-Wcheri-capability-misuse"
#pragma clang diagnostic ignored "-Wnull-pointer-arithmetic"
	char *lost = (char *)(long)OPAQUE(&left[0]);

	CHECK(lost == left && !cheri_tag_get(lost) && !cheri_high_get(lost));
	CHECK(!cheri_tag_get((uintptr_t)(size_t)p));
	CHECK(!cheri_tag_get((uintptr_t)(unsigned __int128)p));
	CHECK(!cheri_tag_get((char *)0 + (size_t)p));
	CHECK_FAULT(TAG, *(volatile char *)lost = 1);
	*(volatile char *)(p + 64) = 1; // FAULT: bounds
}
