// SPDX-License-Identifier: BSD-2-Clause
/* (a + bi) times and over (c + di), with the infinities of C's Annex G. */
#include <math.h>

/* What is left of a part of an infinite number: its direction. */
#define UNIT(f, x)	  copysign##f(isinf(x) ? 1 : 0, x)
#define ZERO_IF_NAN(f, x) (isnan(x) ? copysign##f(0, x) : x)

#define MULTIPLY(name, type, f)                                                \
	type _Complex name(type a, type b, type c, type d)                     \
	{                                                                      \
		type ac = a * c, bd = b * d, ad = a * d, bc = b * c;           \
		type x = ac - bd, y = ad + bc;                                 \
		int left = isinf(a) || isinf(b), right = isinf(c) || isinf(d); \
                                                                               \
		if (!isnan(x) || !isnan(y) ||                                  \
		    !(left || right || isinf(ac) || isinf(bd) || isinf(ad) ||  \
		      isinf(bc)))                                              \
			return __builtin_complex(x, y);                        \
		a = left ? UNIT(f, a) : ZERO_IF_NAN(f, a);                     \
		b = left ? UNIT(f, b) : ZERO_IF_NAN(f, b);                     \
		c = right ? UNIT(f, c) : ZERO_IF_NAN(f, c);                    \
		d = right ? UNIT(f, d) : ZERO_IF_NAN(f, d);                    \
		return __builtin_complex(INFINITY * (a * c - b * d),           \
					 INFINITY * (a * d + b * c));          \
	}

/* The divisor is scaled to near 1 first, so that its square cannot overflow. */
#define DIVIDE(name, type, f)                                               \
	type _Complex name(type a, type b, type c, type d)                  \
	{                                                                   \
		type size = fmax##f(fabs##f(c), fabs##f(d)), norm, x, y,    \
		     factor;                                                \
		int scale = isfinite(size) && size ? -ilogb##f(size) : 0;   \
                                                                            \
		c = scalbn##f(c, scale);                                    \
		d = scalbn##f(d, scale);                                    \
		norm = c * c + d * d;                                       \
		x = scalbn##f((a * c + b * d) / norm, scale);               \
		y = scalbn##f((b * c - a * d) / norm, scale);               \
		if (!isnan(x) || !isnan(y))                                 \
			return __builtin_complex(x, y);                     \
		if (!norm) {                                                \
			factor = copysign##f(INFINITY, c);                  \
			return __builtin_complex(factor * a, factor * b);   \
		}                                                           \
		if ((isinf(a) || isinf(b)) && isfinite(c) && isfinite(d)) { \
			a = UNIT(f, a);                                     \
			b = UNIT(f, b);                                     \
			factor = INFINITY;                                  \
		} else if (isinf(size) && isfinite(a) && isfinite(b)) {     \
			c = UNIT(f, c);                                     \
			d = UNIT(f, d);                                     \
			factor = 0;                                         \
		} else {                                                    \
			return __builtin_complex(x, y);                     \
		}                                                           \
		return __builtin_complex(factor * (a * c + b * d),          \
					 factor * (b * c - a * d));         \
	}

MULTIPLY(__mulsc3, float, f)
MULTIPLY(__muldc3, double, )
MULTIPLY(__multc3, long double, l)
DIVIDE(__divsc3, float, f)
DIVIDE(__divdc3, double, )
DIVIDE(__divtc3, long double, l)
