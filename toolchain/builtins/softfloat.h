/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * IEEE 754's binary formats, unpacked to one form and rounded back. Rounding
 * follows FPCR's mode, and exceptions are recorded in FPSR.
 */
#ifndef SOFTFLOAT_H
#define SOFTFLOAT_H

#include <fenv.h>
#include "int128.h"

struct format {
	int exponent_bits, fraction_bits;
};

#define BFLOAT ((struct format){ 8, 7 })
#define HALF   ((struct format){ 5, 10 })
#define SINGLE ((struct format){ 8, 23 })
#define DOUBLE ((struct format){ 11, 52 })
#define QUAD   ((struct format){ 15, 112 })

#define TOP_BIT	  ((u128)1 << 127)
#define QUIET_BIT ((u128)1 << 126)

/* If it is FINITE: significand * 2^(exponent - 127), with TOP_BIT set. */
struct number {
	enum {
		ZERO,
		FINITE,
		INFINITE,
		NOT_A_NUMBER
	} kind;
	bool negative;
	int exponent;
	u128 significand;
};

/* The bits of each type. One of 16 bits is in the low half of a float's register. */
#define REINTERPRET(to, from, value) \
	((union {                    \
		 from before;        \
		 to after;           \
	 }){ value }                 \
		 .after)

INLINE u128 quad_bits(long double x)
{
	return join(REINTERPRET(struct pair, long double, x));
}

INLINE long double as_quad(u128 bits)
{
	return REINTERPRET(long double, struct pair, split(bits));
}

#define double_bits(x)	REINTERPRET(uint64_t, double, x)
#define as_double(bits) REINTERPRET(double, uint64_t, bits)
#define single_bits(x)	REINTERPRET(uint32_t, float, x)
#define as_single(bits) REINTERPRET(float, uint32_t, bits)
#define half_bits(x)	(uint16_t)single_bits(x)

INLINE int rounding_mode(void)
{
	uint64_t fpcr;

	__asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
	return fpcr & FE_TOWARDZERO;
}

INLINE void raise_exceptions(uint64_t exceptions)
{
	uint64_t fpsr;

	__asm__ volatile("mrs %0, fpsr" : "=r"(fpsr));
	if (exceptions & ~fpsr)
		__asm__ volatile("msr fpsr, %0" : : "r"(fpsr | exceptions));
}

INLINE int bias(struct format format)
{
	return (1 << (format.exponent_bits - 1)) - 1;
}

INLINE u128 sign_bit(struct format format, bool negative)
{
	return (u128)negative << (format.exponent_bits + format.fraction_bits);
}

INLINE u128 infinity(struct format format)
{
	return (u128)(2 * bias(format) + 1) << format.fraction_bits;
}

/* Any bit that is shifted out stays as bit 0. */
INLINE u128 shift_right_sticky(u128 value, int count)
{
	if (count >= 128)
		return value != 0;
	return value >> count | (value >> count << count != value);
}

/* The number significand * 2^(exponent - 127). */
INLINE struct number normalize(bool negative, int exponent, u128 significand)
{
	int shift;

	if (!significand)
		return (struct number){ ZERO, negative, 0, 0 };
	shift = leading_zeros(significand);
	return (struct number){ FINITE, negative, exponent - shift,
				significand << shift };
}

INLINE struct number unpack(struct format format, u128 bits)
{
	bool negative = bits & sign_bit(format, true);
	int all_ones = 2 * bias(format) + 1;
	int exponent = (int)(bits >> format.fraction_bits) & all_ones;
	u128 fraction = bits << (127 - format.fraction_bits) & ~TOP_BIT;

	if (__builtin_expect(exponent == all_ones, 0))
		return (struct number){ fraction ? NOT_A_NUMBER : INFINITE,
					negative, 0, fraction };
	if (__builtin_expect(!exponent, 0))
		return normalize(negative, 1 - bias(format), fraction);
	return (struct number){ FINITE, negative, exponent - bias(format),
				fraction | TOP_BIT };
}

INLINE bool is_signalling(struct number x)
{
	return x.kind == NOT_A_NUMBER && !(x.significand & QUIET_BIT);
}

/* Whether the mode takes an inexact number of this sign away from zero. */
INLINE bool rounds_outwards(int mode, bool negative)
{
	return mode == (negative ? FE_DOWNWARD : FE_UPWARD);
}

/* The bits of a FINITE number's magnitude. */
INLINE u128 round_finite(struct format format, struct number x)
{
	const int dropped = 127 - format.fraction_bits;
	const u128 half = (u128)1 << (dropped - 1);
	int exponent = x.exponent + bias(format), exceptions = FE_INEXACT, mode;
	u128 bits, rest;

	if (__builtin_expect(exponent < 1, 0)) {
		x.significand = shift_right_sticky(x.significand, 1 - exponent);
		exponent = 1;
		exceptions |= FE_UNDERFLOW;
	} else if (__builtin_expect(exponent > 2 * bias(format), 0)) {
		raise_exceptions(FE_OVERFLOW | FE_INEXACT);
		mode = rounding_mode();
		return infinity(format) - (mode != FE_TONEAREST &&
					   !rounds_outwards(mode, x.negative));
	}

	/* The leading bit adds one to the exponent, as a carry from rounding may. */
	bits = ((u128)(unsigned int)(exponent - 1) << format.fraction_bits) +
	       (x.significand >> dropped);
	rest = x.significand & (2 * half - 1);
	if (!rest)
		return bits;
	mode = rounding_mode();
	bits += mode == FE_TONEAREST ? (rest | (bits & 1)) > half :
				       rounds_outwards(mode, x.negative);
	raise_exceptions(exceptions |
			 (bits == infinity(format) ? FE_OVERFLOW : 0));
	return bits;
}

INLINE u128 pack(struct format format, struct number x)
{
	u128 sign = sign_bit(format, x.negative);

	if (__builtin_expect(x.kind == FINITE, 1))
		return sign | round_finite(format, x);
	if (x.kind == ZERO)
		return sign;
	if (x.kind == INFINITE)
		return sign | infinity(format);
	if (is_signalling(x))
		raise_exceptions(FE_INVALID);
	return sign | infinity(format) |
	       (x.significand | QUIET_BIT) >> (127 - format.fraction_bits);
}

#endif
