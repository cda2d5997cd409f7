// SPDX-License-Identifier: BSD-2-Clause
// Clang's builtins that take any integer or pointer.
#include "check.h"
#include <cheriintrin.h>
#include <stdint.h>

static _Alignas(64) char object[128];
static char *aligned = __builtin_align_up(&object[1], 32);

#define CHECK_IS(value, pointer) CHECK(cheri_is_equal_exact(value, pointer))

int main(void)
{
	char *p = OPAQUE(object + 17);
	uintptr_t u = (uintptr_t)p, result;
	intptr_t negative = OPAQUE(-17), sum;
	long plain;

	CHECK_IS(__builtin_align_up(p, 16), object + 32);
	CHECK_IS(__builtin_align_down(p, OPAQUE(16)), object + 16);
	CHECK_IS(__builtin_align_up(u, (uintptr_t)OPAQUE(64)), object + 64);
	CHECK_IS(__builtin_align_down(u, 64), object);
	CHECK_IS(__builtin_align_up(negative, 16), (intptr_t)-16);
	CHECK_IS(*OPAQUE(&aligned), object + 32);
	CHECK(__builtin_is_aligned(p - 1, 16) && !__builtin_is_aligned(u, 2));

	CHECK(!__builtin_add_overflow(3, u, &result));
	CHECK_IS(result, object + 20);
	CHECK(!__builtin_sub_overflow(u, 7, &result));
	CHECK_IS(result, object + 10);
	CHECK(__builtin_add_overflow(u, UINTPTR_MAX, &result));
	CHECK_IS(result, object + 16);
	CHECK(__builtin_sub_overflow(0, 1, &result));
	CHECK_IS(result, UINTPTR_MAX + (uintptr_t)0);
	CHECK(__builtin_add_overflow((intptr_t)INTPTR_MAX, 1, &sum));
	CHECK_IS(sum, (intptr_t)INTPTR_MIN);
	CHECK(!__builtin_mul_overflow(negative, negative, &plain));
	CHECK_EQUAL(plain, 289);

	CHECK_EQUAL(__builtin_clzg(u), __builtin_clzl(u));
	CHECK_EQUAL(__builtin_popcountg(u), __builtin_popcountl(u));
	CHECK_IS(__builtin_elementwise_abs(negative), (intptr_t)17);
}
