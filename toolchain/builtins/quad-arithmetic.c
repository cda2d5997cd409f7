// SPDX-License-Identifier: BSD-2-Clause
/* Arithmetic on long double, with the results that Arm gives for double. */
#include "softfloat.h"

#define COLD static __attribute__((noinline, cold))

INLINE struct number operand(long double x)
{
	return unpack(QUAD, quad_bits(x));
}

INLINE long double result(struct number x)
{
	return as_quad(pack(QUAD, x));
}

INLINE long double special(int kind, bool negative)
{
	return as_quad(sign_bit(QUAD, negative) |
		       (kind == INFINITE ? infinity(QUAD) : 0));
}

INLINE bool either(int kind, struct number a, struct number b)
{
	return (int)a.kind == kind || (int)b.kind == kind;
}

COLD long double invalid(void)
{
	return result((struct number){ .kind = NOT_A_NUMBER });
}

/* The first NaN, but a signalling one before a quiet one. */
COLD long double propagate(long double x, long double y)
{
	struct number a = operand(x), b = operand(y);

	return result(a.kind != NOT_A_NUMBER ||
				      (is_signalling(b) && !is_signalling(a)) ?
			      b :
			      a);
}

static long double add(long double x, long double y, bool subtract)
{
	struct number a = operand(x), b = operand(y), larger, smaller;
	u128 sum;

	b.negative ^= subtract;
	if (__builtin_expect(a.kind != FINITE || b.kind != FINITE, 0)) {
		if (either(NOT_A_NUMBER, a, b))
			return propagate(x, y);
		if (a.kind == b.kind && a.negative != b.negative)
			return a.kind == ZERO ?
				       special(ZERO,
					       rounding_mode() == FE_DOWNWARD) :
				       invalid();
		return a.kind == INFINITE || b.kind == ZERO ?
			       x :
			       as_quad(quad_bits(y) ^ sign_bit(QUAD, subtract));
	}

	if (quad_bits(x) << 1 < quad_bits(y) << 1)
		larger = b, smaller = a;
	else
		larger = a, smaller = b;
	/* One bit of room for the carry. */
	sum = shift_right_sticky(smaller.significand,
				 1 + larger.exponent - smaller.exponent);
	sum = (larger.significand >> 1) +
	      negate_if(a.negative != b.negative, sum);
	if (!sum)
		return special(ZERO, rounding_mode() == FE_DOWNWARD);
	return result(normalize(larger.negative, larger.exponent + 1, sum));
}

long double __addtf3(long double x, long double y)
{
	return add(x, y, false);
}

long double __subtf3(long double x, long double y)
{
	return add(x, y, true);
}

/* @significand has its top bit set, or the next. */
INLINE long double nearly_normal(bool negative, int exponent, u128 significand)
{
	if (!is_negative(significand))
		significand <<= 1, exponent--;
	return result(
		(struct number){ FINITE, negative, exponent, significand });
}

long double __multf3(long double x, long double y)
{
	struct number a = operand(x), b = operand(y);
	struct pair p = split(a.significand), q = split(b.significand);
	bool negative = a.negative != b.negative;
	u128 low, first, second, upper;

	if (__builtin_expect(a.kind != FINITE || b.kind != FINITE, 0)) {
		if (either(NOT_A_NUMBER, a, b))
			return propagate(x, y);
		if (!either(INFINITE, a, b))
			return special(ZERO, negative);
		return either(ZERO, a, b) ? invalid() :
					    special(INFINITE, negative);
	}

	low = (u128)p.low * q.low;
	first = (u128)p.high * q.low + high(low);
	second = (u128)p.low * q.high + (uint64_t)first;
	upper = (u128)p.high * q.high + high(first) + high(second);
	return nearly_normal(negative, a.exponent + b.exponent + 1,
			     upper | ((uint64_t)(second | low) != 0));
}

long double __divtf3(long double x, long double y)
{
	struct number a = operand(x), b = operand(y);
	bool negative = a.negative != b.negative;
	u128 rest = a.significand >> 1;
	struct pair quotient;

	if (__builtin_expect(a.kind != FINITE || b.kind != FINITE, 0)) {
		if (either(NOT_A_NUMBER, a, b))
			return propagate(x, y);
		if (a.kind == b.kind)
			return invalid();
		if (a.kind == FINITE && b.kind == ZERO)
			raise_exceptions(FE_DIVBYZERO);
		return special(a.kind == INFINITE || b.kind == ZERO ? INFINITE :
								      ZERO,
			       negative);
	}

	quotient.high = divide_192_by_128(&rest, 0, b.significand);
	quotient.low = divide_192_by_128(&rest, 0, b.significand);
	return nearly_normal(negative, a.exponent - b.exponent,
			     join(quotient) | (rest != 0));
}
