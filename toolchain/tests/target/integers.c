// SPDX-License-Identifier: BSD-2-Clause
// Each operator at each width gives at run time what clang's constant evaluator
// gives, with a variable and with a constant on the right.
// FLAGS: -fwrapv -Wno-integer-overflow -Wno-shift-overflow -Wno-shift-negative-value
#include "check.h"

#define BINARY(T, a, op, b)                                    \
	{                                                      \
		static const T expected = (T)((T)(a)op(T)(b)); \
		volatile T x = (T)(a), y = (T)(b);             \
		CHECK((T)(x op y) == expected);                \
		CHECK((T)(x op(T)(b)) == expected);            \
	}

#define OPERATORS(T, a, b, shift) \
	BINARY(T, a, +, b)        \
	BINARY(T, a, -, b)        \
	BINARY(T, a, *, b)        \
	BINARY(T, a, /, b)        \
	BINARY(T, a, %, b)        \
	BINARY(T, a, &, b)        \
	BINARY(T, a, ^, b)        \
	BINARY(T, a, <, b)        \
	BINARY(T, a, <=, b)       \
	BINARY(T, a, >, b)        \
	BINARY(T, a, ==, b)       \
	BINARY(T, a, <<, shift)   \
	BINARY(T, a, >>, shift)

#define WIDE(high, low) ((unsigned __int128)(high) << 64 | (low))
#define MIXED		WIDE(0xfedcba9876543210, 0x8f1e2d3c4bdae9f8)

#define TEST(name, T, bits)                                        \
	static void name(void)                                     \
	{                                                          \
		OPERATORS(T, MIXED, WIDE(1, 0x10001235), bits - 1) \
		OPERATORS(T, WIDE(0, ~0UL), -7, bits / 2 + 1)      \
		OPERATORS(T, -4096, 64, 3)                         \
	}

TEST(s8, signed char, 8)
TEST(u16, unsigned short, 16)
TEST(s24, _BitInt(24), 24)
TEST(s32, int, 32)
TEST(u32, unsigned, 32)
TEST(u40, unsigned _BitInt(40), 40)
TEST(s64, long, 64)
TEST(u64, unsigned long, 64)
TEST(s65, _BitInt(65), 65)
TEST(u96, unsigned _BitInt(96), 96)
TEST(s128, __int128, 128)
TEST(u128, unsigned __int128, 128)

#define OVERFLOW(op, T, a, b, overflows, value)                               \
	{                                                                     \
		T result;                                                     \
		CHECK_EQUAL(__builtin_##op##_overflow(                        \
				    OPAQUE((T)(a)), OPAQUE((T)(b)), &result), \
			    overflows);                                       \
		CHECK(result == (T)(value));                                  \
	}

static void overflow(void)
{
	OVERFLOW(add, signed char, 127, 1, 1, -128)
	OVERFLOW(add, int, 0x7ffffffe, 1, 0, 0x7fffffff)
	OVERFLOW(add, unsigned long, -1, 2, 1, 1)
	OVERFLOW(add, unsigned __int128, ~0UL, 1, 0, WIDE(1, 0))
	OVERFLOW(add, __int128, WIDE(~0UL >> 1, ~0UL), 1, 1, WIDE(1UL << 63, 0))
	OVERFLOW(sub, unsigned, 1, 2, 1, -1)
	OVERFLOW(sub, long, 1UL << 63, 1, 1, ~0UL >> 1)
	OVERFLOW(sub, unsigned __int128, WIDE(1, 0), 1, 0, ~0UL)
	OVERFLOW(sub, unsigned __int128, 0, 1, 1, -1)
	OVERFLOW(mul, int, 65536, -32768, 0, 1U << 31)
	OVERFLOW(mul, int, 65536, 32768, 1, 1U << 31)
	OVERFLOW(mul, unsigned long, 1UL << 32, 1UL << 32, 1, 0)
	OVERFLOW(mul, __int128, WIDE(1, 0), 1UL << 63, 1, WIDE(1UL << 63, 0))
}

static void bits(void)
{
	unsigned long x = OPAQUE(0x00f0123456789a00UL);

	CHECK_EQUAL(__builtin_clzl(x), 8);
	CHECK_EQUAL(__builtin_ctzl(x), 9);
	CHECK_EQUAL(__builtin_popcountl(x), 21);
	CHECK_EQUAL(__builtin_bswap64(x), 0x009a78563412f000);
	CHECK_EQUAL(__builtin_bswap16(x), 0x009a);
	CHECK_EQUAL(__builtin_bitreverse32(x), 0x00591e6a);
	CHECK_EQUAL(__builtin_rotateleft32(x, OPAQUE(8)), 0x789a0056);
	CHECK_EQUAL(__builtin_rotateright64(x, 12), 0xa0000f0123456789);
	CHECK_EQUAL(x >> 12 & 0xff, 0x89);
	CHECK_EQUAL((long)(x << 44) >> 56, -119);
	CHECK_EQUAL((long)(x << 48) >> 44, -417792);
	CHECK_EQUAL((x & 0xffff) << 52, 0xa00UL << 52);
	CHECK_EQUAL((long)(int)(x >> 8 << 24) * 16, -0x660000000);
}

// Each is made by another sequence of MOV and MOVK.
static void constants(void)
{
#define CONSTANT(value)                                       \
	{                                                     \
		static const volatile long stored = value;    \
		CHECK_EQUAL(OPAQUE((long)value), stored);     \
		CHECK_EQUAL(OPAQUE((int)value), (int)stored); \
	}
	CONSTANT(-1)
	CONSTANT(0xffff0000)
	CONSTANT(0x1234000000005678)
	CONSTANT(0xffff1234ffff5678)
	CONSTANT(0x5555555555555555)
	CONSTANT(0x8000000000000001)
	CONSTANT(0x0123456789abcdef)
}

int main(void)
{
	s8(), u16(), s24(), s32(), u32(), u40();
	s64(), u64(), s65(), u96(), s128(), u128();
	overflow();
	bits();
	constants();
}
