// SPDX-License-Identifier: BSD-2-Clause
/* Conversions between integers and floating point. They saturate, as FCVTZS does. */
#include "softfloat.h"

INLINE u128 to_integer(struct number x, int width, bool is_signed)
{
	u128 largest = ~(u128)0 >> (128 - width + is_signed);
	u128 limit = !x.negative ? largest : is_signed ? largest + 1 : 0;

	if (x.kind == ZERO)
		return 0;
	if (x.kind == FINITE && x.exponent < 0) {
		raise_exceptions(FE_INEXACT);
		return 0;
	}
	if (x.kind == FINITE && x.exponent < width) {
		/* A narrow type needs only the upper half. */
		u128 whole = width <= 64 ?
				     high(x.significand) >> (63 - x.exponent) :
				     x.significand >> (127 - x.exponent);

		if (whole <= limit) {
			if (x.significand << 1 << x.exponent)
				raise_exceptions(FE_INEXACT);
			return negate_if(x.negative, whole);
		}
	}
	raise_exceptions(FE_INVALID);
	return x.kind == NOT_A_NUMBER ? 0 : negate_if(x.negative, limit);
}

INLINE struct number from_integer(u128 value, bool is_signed)
{
	bool negative = is_signed && is_negative(value);

	return normalize(negative, 127, negate_if(negative, value));
}

#define WITH_QUAD(fix, to_float, type, is_signed)                       \
	type fix(long double x)                                         \
	{                                                               \
		return to_integer(unpack(QUAD, quad_bits(x)),           \
				  8 * sizeof(type), is_signed);         \
	}                                                               \
	long double to_float(type x)                                    \
	{                                                               \
		return as_quad(pack(QUAD, from_integer(x, is_signed))); \
	}

WITH_QUAD(__fixtfsi, __floatsitf, int32_t, true)
WITH_QUAD(__fixtfdi, __floatditf, int64_t, true)
WITH_QUAD(__fixunstfsi, __floatunsitf, uint32_t, false)
WITH_QUAD(__fixunstfdi, __floatunditf, uint64_t, false)

#define WITH_INT128(fix, to_float, is_signed, type, bits, as_type, format)    \
	struct pair fix(type x)                                               \
	{                                                                     \
		return split(                                                 \
			to_integer(unpack(format, bits(x)), 128, is_signed)); \
	}                                                                     \
	type to_float(struct pair x)                                          \
	{                                                                     \
		return as_type(                                               \
			pack(format, from_integer(join(x), is_signed)));      \
	}

WITH_INT128(__fixtfti, __floattitf, true, long double, quad_bits, as_quad, QUAD)
WITH_INT128(__fixdfti, __floattidf, true, double, double_bits, as_double,
	    DOUBLE)
WITH_INT128(__fixsfti, __floattisf, true, float, single_bits, as_single, SINGLE)
WITH_INT128(__fixhfti, __floattihf, true, float, half_bits, as_single, HALF)
WITH_INT128(__fixunstfti, __floatuntitf, false, long double, quad_bits, as_quad,
	    QUAD)
WITH_INT128(__fixunsdfti, __floatuntidf, false, double, double_bits, as_double,
	    DOUBLE)
WITH_INT128(__fixunssfti, __floatuntisf, false, float, single_bits, as_single,
	    SINGLE)
WITH_INT128(__fixunshfti, __floatuntihf, false, float, half_bits, as_single,
	    HALF)
