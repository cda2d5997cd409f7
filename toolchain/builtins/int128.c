// SPDX-License-Identifier: BSD-2-Clause
/* Division of 128-bit integers, and multiplication that reports overflow. */
#include "int128.h"

static struct pair divide(struct pair dividend, struct pair divisor)
{
	u128 a = join(dividend), b = join(divisor), rest;
	uint64_t upper = 0;
	int shift;

	if (!b)
		return split(0); /* as UDIV */
	if (!divisor.high) {
		if (!dividend.high)
			return split(dividend.low / divisor.low);
		upper = dividend.high / divisor.low;
		dividend.high %= divisor.low;
		shift = __builtin_clzl(divisor.low);
		return (struct pair){ divide_128_by_64(join(dividend) << shift,
						       divisor.low << shift),
				      upper };
	}
	shift = __builtin_clzl(divisor.high);
	rest = a >> (64 - shift);
	return split(
		divide_192_by_128(&rest, dividend.low << shift, b << shift));
}

struct pair __udivti3(struct pair a, struct pair b)
{
	return divide(a, b);
}

struct pair __umodti3(struct pair a, struct pair b)
{
	return split(join(a) - join(divide(a, b)) * join(b));
}

struct pair __divti3(struct pair a, struct pair b)
{
	u128 quotient = join(
		divide(split(magnitude(join(a))), split(magnitude(join(b)))));

	return split(negate_if(is_negative(join(a) ^ join(b)), quotient));
}

struct pair __modti3(struct pair a, struct pair b)
{
	return split(join(a) - join(__divti3(a, b)) * join(b));
}

struct pair __muloti4(struct pair a, struct pair b, int *overflow)
{
	struct pair x = split(magnitude(join(a))),
		    y = split(magnitude(join(b)));
	u128 limit = ((u128)1 << 127) - !is_negative(join(a) ^ join(b));
	u128 low = (u128)x.low * y.low;
	u128 middle = (u128)x.high * y.low + (u128)x.low * y.high + high(low);

	*overflow = (x.high && y.high) || high(middle) ||
		    (middle << 64 | (uint64_t)low) > limit;
	return split(join(a) * join(b));
}
