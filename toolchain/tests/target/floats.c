// SPDX-License-Identifier: BSD-2-Clause
// Each floating-point type gives at run time what clang's constant evaluator
// gives, for NaN too.
#include "check.h"

#define SAME(T, R, a, b, expression)                      \
	{                                                 \
		const T x = a, y = b;                     \
		static const R expected = expression;     \
		{                                         \
			volatile T x = a, y = b;          \
			R actual = ((void)y, expression); \
			CHECK(actual == expected);        \
		}                                         \
		(void)y;                                  \
	}

#define COMPARISONS(T, a, b)                     \
	SAME(T, int, a, b, x == y)               \
	SAME(T, int, a, b, x != y)               \
	SAME(T, int, a, b, x < y)                \
	SAME(T, int, a, b, !(x < y))             \
	SAME(T, int, a, b, x <= y)               \
	SAME(T, int, a, b, !(x <= y))            \
	SAME(T, int, a, b, x > y)                \
	SAME(T, int, a, b, !(x >= y))            \
	SAME(T, int, a, b, (x < y) | (x > y))    \
	SAME(T, int, a, b, !((x < y) | (x > y))) \
	SAME(T, int, a, b, (x != x) | (y != y))

#define TEST(name, T)                                        \
	static void name(void)                               \
	{                                                    \
		COMPARISONS(T, 1, 2)                         \
		COMPARISONS(T, 2, 1)                         \
		COMPARISONS(T, 0.0, -0.0)                    \
		COMPARISONS(T, __builtin_nan(""), 1)         \
		SAME(T, T, 1, 3, x / y)                      \
		SAME(T, T, 0.1L, -7.25, x * y)               \
		SAME(T, T, 0.1L, 31, -x - y)                 \
		SAME(T, T, 2, 3, x < y ? x : y)              \
		SAME(T, long, -1000.75, 0, x)                \
		SAME(T, unsigned char, 200.5, 0, x)          \
		SAME(T, __int128, -1000.75, 0, x)            \
		SAME(T, _Float16, 0.1L, 0, x)                \
		SAME(T, float, 0.1L, 0, x)                   \
		SAME(T, long double, 0.1L, 0, x)             \
		CHECK((T)OPAQUE(-1001) == -1001);            \
		CHECK((T)OPAQUE((__int128)-1001) == -1001);  \
		CHECK(__builtin_signbit(OPAQUE((T) - 0.0))); \
		CHECK(__builtin_isinf(1 / OPAQUE((T)0)));    \
		CHECK(!__builtin_isnormal(OPAQUE((T)0)));    \
	}

TEST(halves, _Float16)
TEST(floats, float)
TEST(doubles, double)
TEST(long_doubles, long double)

#define ROUNDING(T, s)                                               \
	{                                                            \
		T x = OPAQUE((T) - 2.5);                             \
		int exponent;                                        \
		CHECK(__builtin_trunc##s(x) == -2);                  \
		CHECK(__builtin_round##s(x) == -3);                  \
		CHECK(__builtin_floor##s(x) == -3);                  \
		CHECK(__builtin_ceil##s(x) == -2);                   \
		CHECK(__builtin_rint##s(x) == -2);                   \
		CHECK(__builtin_fabs##s(x) == 2.5);                  \
		CHECK(__builtin_copysign##s(3, x) == -3);            \
		CHECK(__builtin_fmax##s(x, __builtin_nan("")) == x); \
		CHECK(__builtin_fma##s(x, x, -x) == 8.75);           \
		CHECK(__builtin_sqrt##s(x * x) == 2.5);              \
		CHECK(__builtin_frexp##s(x, &exponent) == -0.625);   \
		CHECK_EQUAL(exponent, 2);                            \
		CHECK_EQUAL(__builtin_lround##s(x), -3);             \
		CHECK_EQUAL(__builtin_lrint##s(x), -2);              \
	}

int main(void)
{
	halves(), floats(), doubles(), long_doubles();
	ROUNDING(float, f)
	ROUNDING(double, )
	ROUNDING(long double, l)
}
