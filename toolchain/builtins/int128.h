/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef INT128_H
#define INT128_H

#include <stdbool.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

typedef unsigned _BitInt(128) u128;
typedef _BitInt(128) i128;

/* A 128-bit integer as the compiler passes it here: in two X registers. */
struct pair {
	uint64_t low, high;
};

INLINE u128 join(struct pair pair)
{
	return (u128)pair.high << 64 | pair.low;
}

INLINE struct pair split(u128 value)
{
	return (struct pair){ value, value >> 64 };
}

INLINE uint64_t high(u128 value)
{
	return value >> 64;
}

INLINE bool is_negative(u128 value)
{
	return high(value) >> 63;
}

INLINE u128 negate_if(bool negative, u128 value)
{
	return negative ? -value : value;
}

INLINE u128 magnitude(u128 value)
{
	return negate_if(is_negative(value), value);
}

/* @value is not 0. */
INLINE int leading_zeros(u128 value)
{
	return high(value) ? __builtin_clzl(high(value)) :
			     64 + __builtin_clzl(value);
}

/*
 * One step of long division (Knuth's algorithm D). @divisor has its top bit
 * set, and exceeds *@rest. Divides *@rest followed by the digit @next, leaves
 * the remainder in *@rest, and returns the quotient.
 */
#define DEFINE_DIVIDE_STEP(name, wide, digit, divide)                    \
	INLINE digit name(wide *rest, digit next, wide divisor)          \
	{                                                                \
		const int bits = 8 * sizeof(digit);                      \
		digit top = divisor >> bits, bottom = divisor;           \
		digit guess = *rest >> bits >= top ? (digit) - 1 :       \
						     divide(*rest, top); \
		wide left = *rest - (wide)guess * top;                   \
                                                                         \
		while (!(left >> bits) &&                                \
		       (wide)guess * bottom > (left << bits | next)) {   \
			guess--;                                         \
			left += top;                                     \
		}                                                        \
		*rest = (left << bits | next) - (wide)guess * bottom;    \
		return guess;                                            \
	}

INLINE uint32_t divide_64_by_32(uint64_t dividend, uint32_t divisor)
{
	return dividend / divisor;
}

DEFINE_DIVIDE_STEP(divide_96_by_64, uint64_t, uint32_t, divide_64_by_32)

/* @divisor has its top bit set, and exceeds the high half of @dividend. */
INLINE uint64_t divide_128_by_64(u128 dividend, uint64_t divisor)
{
	uint64_t rest = high(dividend), low = dividend;
	uint64_t upper = divide_96_by_64(&rest, low >> 32, divisor);

	return upper << 32 | divide_96_by_64(&rest, low, divisor);
}

DEFINE_DIVIDE_STEP(divide_192_by_128, u128, uint64_t, divide_128_by_64)

#endif
