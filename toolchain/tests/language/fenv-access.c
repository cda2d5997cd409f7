// SPDX-License-Identifier: BSD-2-Clause
// With FENV_ACCESS, arithmetic sees the rounding mode and sets the flags.
#include "check.h"
#include <fenv.h>
#include <math.h>

#pragma STDC FENV_ACCESS ON

#define CHECK_ROUNDS(value)                     \
	do {                                    \
		fesetround(FE_DOWNWARD);        \
		__typeof__(value) low = value;  \
		fesetround(FE_UPWARD);          \
		__typeof__(value) high = value; \
		fesetround(FE_TONEAREST);       \
		CHECK(low < high);              \
	} while (0)

int main(void)
{
	double one = 1, zero = 0;
	long odd = (1L << 60) + 1;

	CHECK_ROUNDS(1.0 / 3);
	CHECK_ROUNDS(0.1f * 0.3f);
	CHECK_ROUNDS(one + 0x1p-60);
	CHECK_ROUNDS(one * 0.1 + 0.7);
	CHECK_ROUNDS((float)(one / 10));
	CHECK_ROUNDS((double)odd);
	CHECK_ROUNDS(__builtin_sqrt(2));
	CHECK_ROUNDS(rint(2.5));
	CHECK_ROUNDS(lrint(2.5));

	feclearexcept(FE_ALL_EXCEPT);
	(void)(one / zero);
	CHECK_EQUAL(fetestexcept(FE_ALL_EXCEPT), FE_DIVBYZERO);
	feclearexcept(FE_ALL_EXCEPT);
	CHECK(isnan(zero / zero));
	CHECK_EQUAL(fetestexcept(FE_ALL_EXCEPT), FE_INVALID);
}
