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

/* Returns (p * q + r * s) / 2^*@scale, which can neither overflow nor underflow. */
#define SCALED_DOT(type, f)                                                   \
	static type scaled_dot##f(type p, type q, type r, type s, int *scale) \
	{                                                                     \
		int e[4];                                                     \
		type first = frexp##f(p, &e[0]) * frexp##f(q, &e[1]);         \
		type second = frexp##f(r, &e[2]) * frexp##f(s, &e[3]);        \
		int one = e[0] + e[1], other = e[2] + e[3];                   \
                                                                              \
		*scale = !second || (first && one > other) ? one : other;     \
		return scalbn##f(first, one - *scale) +                       \
		       scalbn##f(second, other - *scale);                     \
	}

/* Whether a product of two such numbers could leave the range. */
#define EXTREME(f, x, limit) \
	(x && (fabs##f(x) > limit || fabs##f(x) < 1 / limit))

#define DIVIDE(name, type, f, limit)                                      \
	SCALED_DOT(type, f)                                               \
	type _Complex name(type a, type b, type c, type d)                \
	{                                                                 \
		int left = isfinite(a) && isfinite(b),                    \
		    right = isfinite(c) && isfinite(d);                   \
		int scale, x_scale, y_scale;                              \
		type norm, x, y, factor;                                  \
                                                                          \
		if (left && right &&                                      \
		    (EXTREME(f, a, limit) || EXTREME(f, b, limit) ||      \
		     EXTREME(f, c, limit) || EXTREME(f, d, limit))) {     \
			norm = scaled_dot##f(c, c, d, d, &scale);         \
			x = scaled_dot##f(a, c, b, d, &x_scale) / norm;   \
			y = scaled_dot##f(b, c, -a, d, &y_scale) / norm;  \
			x = scalbn##f(x, x_scale - scale);                \
			y = scalbn##f(y, y_scale - scale);                \
		} else {                                                  \
			norm = c * c + d * d;                             \
			x = (a * c + b * d) / norm;                       \
			y = (b * c - a * d) / norm;                       \
		}                                                         \
		if (!isnan(x) || !isnan(y))                               \
			return __builtin_complex(x, y);                   \
		if (!c && !d) {                                           \
			factor = copysign##f(INFINITY, c);                \
			return __builtin_complex(factor * a, factor * b); \
		}                                                         \
		if ((isinf(a) || isinf(b)) && right) {                    \
			a = UNIT(f, a);                                   \
			b = UNIT(f, b);                                   \
			factor = INFINITY;                                \
		} else if ((isinf(c) || isinf(d)) && left) {              \
			c = UNIT(f, c);                                   \
			d = UNIT(f, d);                                   \
			factor = 0;                                       \
		} else {                                                  \
			return __builtin_complex(x, y);                   \
		}                                                         \
		return __builtin_complex(factor * (a * c + b * d),        \
					 factor * (b * c - a * d));       \
	}

MULTIPLY(__mulsc3, float, f)
MULTIPLY(__muldc3, double, )
MULTIPLY(__multc3, long double, l)
DIVIDE(__divsc3, float, f, 0x1p60f)
DIVIDE(__divdc3, double, , 0x1p500)
DIVIDE(__divtc3, long double, l, 0x1p8000L)
