// SPDX-License-Identifier: BSD-2-Clause
// va_arg reads each kind of type, and faults after the last argument.
#include "check.h"
#include <cheriintrin.h>
#include <stdarg.h>
#include <stdint.h>

struct tiny {
	char c[3];
};
struct pair {
	long a, b;
};
struct boxed {
	void *p;
};
struct large {
	int i;
	void *p;
};
struct floats {
	float f[3];
};
struct doubles {
	double d[4];
};
struct empty {};
struct padding {
	int : 7;
};
struct aligned {
	_Alignas(32) int i;
};

static char object[8];

static void every_type(int columns, ...)
{
	va_list list, copy;

	va_start(list, columns);
	CHECK_EQUAL(va_arg(list, int), -1);
	va_copy(copy, list);
	CHECK(va_arg(list, double) == 2.5);
	CHECK(va_arg(list, long double) == 3.5L);
	CHECK(cheri_is_equal_exact(va_arg(list, char *), object));
	CHECK(cheri_is_equal_exact(va_arg(list, uintptr_t) + 1, object + 1));
	CHECK(va_arg(list, __int128) == (__int128)-5 * (1L << 62));
	CHECK_EQUAL(va_arg(list, struct tiny).c[2], 6);
	CHECK_EQUAL(va_arg(list, struct pair).b, 7);
	CHECK(cheri_is_equal_exact(va_arg(list, struct boxed).p, object));
	(void)va_arg(list, struct empty);
	(void)va_arg(list, struct padding);

	struct large large = va_arg(list, struct large);

	CHECK(large.i == 8 && cheri_is_equal_exact(large.p, object));
	CHECK(va_arg(list, struct floats).f[2] == 9);
	CHECK(va_arg(list, struct doubles).d[3] == 10);
	CHECK_EQUAL(va_arg(list, struct aligned).i, 11);
	CHECK(__imag__ va_arg(list, _Complex double) == 12);
	CHECK(__imag__ va_arg(list, _Complex long double) == 13);
	CHECK(va_arg(list, char (*)[columns])[1] == object + 4);
	CHECK(va_arg(copy, double) == 2.5);
	va_end(copy);
	*(volatile char *)object = va_arg(list, int); // FAULT: bounds
	va_end(list);
}

int main(void)
{
	every_type(4, -1, 2.5, 3.5L, object, (uintptr_t)object,
		   (__int128)-5 * (1L << 62), (struct tiny){ { 4, 5, 6 } },
		   (struct pair){ 0, 7 }, (struct boxed){ object },
		   (struct empty){}, (struct padding){},
		   (struct large){ 8, object }, (struct floats){ { 0, 0, 9 } },
		   (struct doubles){ { 0, 0, 0, 10 } }, (struct aligned){ 11 },
		   __builtin_complex(0.0, 12.0), __builtin_complex(0.0L, 13.0L),
		   object);
}
