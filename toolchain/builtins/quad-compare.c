// SPDX-License-Identifier: BSD-2-Clause
/* Comparison of long double. Each result compares with 0 as x does with y. */
#include "softfloat.h"

INLINE bool is_nan(u128 bits)
{
	return bits << 1 > infinity(QUAD) << 1;
}

static __attribute__((noinline, cold)) void signal_unordered(long double x,
							     long double y,
							     bool quiet)
{
	if (!quiet || is_signalling(unpack(QUAD, quad_bits(x))) ||
	    is_signalling(unpack(QUAD, quad_bits(y))))
		raise_exceptions(FE_INVALID);
}

INLINE int compare(long double x, long double y, int unordered, bool quiet)
{
	u128 a = quad_bits(x), b = quad_bits(y);

	if (is_nan(a) || is_nan(b)) {
		signal_unordered(x, y, quiet);
		return unordered;
	}
	if (a == b || !((a | b) << 1))
		return 0;
	/* As integers, negative numbers are above the others, and in reverse. */
	return (a < b) != is_negative(a | b) ? -1 : 1;
}

int __eqtf2(long double x, long double y)
{
	return compare(x, y, 1, true);
}

int __letf2(long double x, long double y)
{
	return compare(x, y, 1, false);
}

int __getf2(long double x, long double y)
{
	return compare(x, y, -1, false);
}

int __unordtf2(long double x, long double y)
{
	return compare(x, y, 2, true) == 2;
}

int __netf2(long double x, long double y) __attribute__((alias("__eqtf2")));
int __lttf2(long double x, long double y) __attribute__((alias("__letf2")));
int __gttf2(long double x, long double y) __attribute__((alias("__getf2")));
