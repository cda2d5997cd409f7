// SPDX-License-Identifier: BSD-2-Clause
/* __builtin_powi() and its relatives, by repeated squaring. */

#define POWER(name, type)                                                    \
	type name(type base, int exponent)                                   \
	{                                                                    \
		unsigned int bits = exponent < 0 ? -(unsigned int)exponent : \
						   (unsigned int)exponent;   \
		type power = bits & 1 ? base : 1;                            \
                                                                             \
		while (bits >>= 1) {                                         \
			base *= base;                                        \
			if (bits & 1)                                        \
				power *= base;                               \
		}                                                            \
		return exponent < 0 ? 1 / power : power;                     \
	}

POWER(__powisf2, float)
POWER(__powidf2, double)
POWER(__powitf2, long double)
