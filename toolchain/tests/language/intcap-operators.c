// SPDX-License-Identifier: BSD-2-Clause
// Each operator on intptr_t and uintptr_t gives what it gives on 64-bit
// integers, whatever the bounds and permissions of its operands are.
// FLAGS: -fwrapv -Wno-cheri-provenance -Wno-int-in-bool-context
#include "check.h"
#include <cheriintrin.h>
#include <limits.h>
#include <stdint.h>

#define SAME(op) CHECK_EQUAL(a op b, x op y)
#define UPDATE(op)                                 \
	do {                                       \
		__typeof__(a) c = a;               \
		_Atomic(__typeof__(a)) atomic = a; \
		__typeof__(x) z = x, plain = x;    \
		z op y;                            \
		CHECK_EQUAL(c op b, z);            \
		CHECK_EQUAL(c, z);                 \
		CHECK_EQUAL(atomic op b, z);       \
		CHECK_EQUAL(atomic, z);            \
		CHECK_EQUAL(plain op b, z);        \
	} while (0)

#define DEFINE(name, A, B, X, Y)                           \
	static void name(A a, B b, X x, Y y)               \
	{                                                  \
		SAME(+);                                   \
		SAME(-);                                   \
		SAME(*);                                   \
		SAME(&);                                   \
		SAME(|);                                   \
		SAME(^);                                   \
		SAME(<);                                   \
		SAME(<=);                                  \
		SAME(>);                                   \
		SAME(>=);                                  \
		SAME(==);                                  \
		SAME(!=);                                  \
		SAME(&&);                                  \
		SAME(||);                                  \
		UPDATE(+=);                                \
		UPDATE(-=);                                \
		UPDATE(*=);                                \
		UPDATE(&=);                                \
		UPDATE(|=);                                \
		UPDATE(^=);                                \
		if (y && !(x == LONG_MIN && y == -1)) {    \
			SAME(/);                           \
			SAME(%);                           \
			UPDATE(/=);                        \
			UPDATE(%=);                        \
		}                                          \
		if ((unsigned long)y < 64) {               \
			SAME(<<);                          \
			SAME(>>);                          \
			UPDATE(<<=);                       \
			UPDATE(>>=);                       \
		}                                          \
		CHECK_EQUAL(-a, -x);                       \
		CHECK_EQUAL(~a, ~x);                       \
		CHECK_EQUAL(+a, +x);                       \
		CHECK_EQUAL(!a, !x);                       \
		CHECK_EQUAL(a ? 1 : 2, x ? 1 : 2);         \
		CHECK_EQUAL(a ?: b, x ?: y);               \
		CHECK_EQUAL((a + b) >> 1, (x + y) >> 1);   \
		CHECK_EQUAL((_Bool)a, (_Bool)x);           \
		CHECK((double)a == (double)x);             \
		CHECK((__int128)a == (__int128)x);         \
		CHECK(a * (__int128)b == x * (__int128)y); \
		CHECK_EQUAL(a++, x++);                     \
		CHECK_EQUAL(--a, --x);                     \
		CHECK_EQUAL(a--, x--);                     \
		CHECK_EQUAL(++a, ++x);                     \
	}

DEFINE(both_signed, intptr_t, intptr_t, long, long)
DEFINE(both_unsigned, uintptr_t, uintptr_t, unsigned long, unsigned long)
DEFINE(mixed, intptr_t, uintptr_t, long, unsigned long)
DEFINE(with_size, intptr_t, size_t, long, unsigned long)
DEFINE(with_long, uintptr_t, long, unsigned long, long)

int main(void)
{
	static const long values[] = { 0,  1,	     -1,       7,	-7,
				       63, 1L << 32, LONG_MIN, LONG_MAX };
	static char one, other[100];
	enum {
		COUNT = sizeof(values) / sizeof(*values)
	};

	for (int i = 0; i < COUNT * COUNT * 2; i++) {
		long x = OPAQUE(values[i % COUNT]),
		     y = OPAQUE(values[i / COUNT % COUNT]);
		intptr_t a = x, b = y;

		if (i >= COUNT * COUNT) {
			a = cheri_address_set((intptr_t)&one, x);
			b = cheri_address_set((intptr_t)other, y);
		}
		both_signed(a, b, x, y);
		both_unsigned(a, b, x, y);
		mixed(a, b, x, y);
		with_size(a, b, x, y);
		with_long(a, b, x, y);
	}
}
