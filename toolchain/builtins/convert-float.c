// SPDX-License-Identifier: BSD-2-Clause
/* Conversions between formats. A 16-bit one is declared as the float it is in. */
#include "softfloat.h"

#define CONVERSION(name, to_type, as_type, to, from_type, bits, from) \
	to_type name(from_type x)                                     \
	{                                                             \
		return as_type(pack(to, unpack(from, bits(x))));      \
	}

CONVERSION(__extenddftf2, long double, as_quad, QUAD, double, double_bits,
	   DOUBLE)
CONVERSION(__extendsftf2, long double, as_quad, QUAD, float, single_bits,
	   SINGLE)
CONVERSION(__extendhftf2, long double, as_quad, QUAD, float, half_bits, HALF)
CONVERSION(__extendhfdf2, double, as_double, DOUBLE, float, half_bits, HALF)
CONVERSION(__extendhfsf2, float, as_single, SINGLE, float, half_bits, HALF)

CONVERSION(__trunctfdf2, double, as_double, DOUBLE, long double, quad_bits,
	   QUAD)
CONVERSION(__trunctfsf2, float, as_single, SINGLE, long double, quad_bits, QUAD)
CONVERSION(__trunctfhf2, float, as_single, HALF, long double, quad_bits, QUAD)
CONVERSION(__truncdfhf2, float, as_single, HALF, double, double_bits, DOUBLE)
CONVERSION(__truncsfhf2, float, as_single, HALF, float, single_bits, SINGLE)
CONVERSION(__truncdfbf2, float, as_single, BFLOAT, double, double_bits, DOUBLE)
CONVERSION(__truncsfbf2, float, as_single, BFLOAT, float, single_bits, SINGLE)
