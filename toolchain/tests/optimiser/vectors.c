// SPDX-License-Identifier: BSD-2-Clause
// The target has no vectors, so each operation is done lane by lane.
#include <stdarg.h>

#include "check.h"

typedef int int4 __attribute__((vector_size(16)));
typedef unsigned char byte16 __attribute__((vector_size(16)));
typedef short short2 __attribute__((vector_size(4)));
typedef float float2 __attribute__((vector_size(8)));
typedef long long4 __attribute__((vector_size(32)));
typedef _Bool bool8 __attribute__((ext_vector_type(8)));

struct pair {
	int4 a, b;
};

__attribute__((noinline)) struct pair step(struct pair p, int times)
{
	while (times--)
		p.a += p.b << 1;
	return p;
}

__attribute__((noinline)) long4 widen(int4 v, short2 s)
{
	return __builtin_convertvector(v, long4) * s[1];
}

__attribute__((noinline)) float second(int unused, ...)
{
	va_list list;

	va_start(list, unused);
	float2 v = va_arg(list, float2);

	va_end(list);
	return __builtin_elementwise_abs(v)[1];
}

int main(void)
{
	static volatile int4 source = { 1, 2, 3, 4 };
	int4 v = step((struct pair){ source, source }, 2).a;
	bool8 flags = { 0 };

	CHECK_EQUAL(v[OPAQUE(3)], 20);
	v[OPAQUE(1)] = 0x1234;
	CHECK_EQUAL(((byte16)v)[5], 0x12);
	CHECK_EQUAL(__builtin_shufflevector(v, source, 7, 0)[0], 4);
	CHECK_EQUAL(__builtin_reduce_add(v > 10), -3);
	CHECK_EQUAL(__builtin_reduce_max(v), 0x1234);
	CHECK_EQUAL(widen(v, (short2){ 0, -2 })[2], -30);
	CHECK(second(0, (float2){ 1, -2.5 }) == 2.5);
	flags[OPAQUE(6)] = 1;
	CHECK(flags[6] && !flags[OPAQUE(5)]);
}
