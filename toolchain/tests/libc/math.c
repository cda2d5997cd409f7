// SPDX-License-Identifier: BSD-2-Clause
/* The mathematical functions, and the floating-point environment. */
// FLAGS: -fno-builtin
#include <complex.h>
#include <fenv.h>
#include <math.h>
#include "check.h"

#define NEAR(actual, expected, error) (fabsl((actual) - (expected)) <= (error))

static void functions(void)
{
	CHECK(sqrt(2) == M_SQRT2 && cbrt(27) == 3 &&
	      pow(2, -1074) == 0x1p-1074);
	CHECK(NEAR(exp(1), M_E, 1e-15) && NEAR(logf(10), M_LN10, 1e-6));
	CHECK(NEAR(sin(1e22), -0.8522008497671888, 1e-15) &&
	      NEAR(tgamma(6), 120, 1e-12));
	CHECK(fmod(1e300, 7) == 1 && fma(0.1, 10, -1) == 0x1p-54);
	CHECK(floor(-1.5) == -2 && lround(2.5) == 3 && lrint(2.5) == 2);
	CHECK(NEAR(4 * atanl(1), 3.141592653589793238462643383279502884L,
		   1e-33L));
	CHECK(NEAR(sqrtl(2), 1.414213562373095048801688724209698079L, 1e-33L));
	CHECK(csqrt(-4) == 2 * I && NEAR(creal(cexp(M_PI * I)), -1, 1e-15));
}

static void environment(void)
{
	fenv_t saved;

	CHECK(!feclearexcept(FE_ALL_EXCEPT) && !fegetenv(&saved));
	CHECK(!fesetround(FE_UPWARD) && fegetround() == FE_UPWARD &&
	      rint(0.1) == 1);
	CHECK_EQUAL(fetestexcept(FE_ALL_EXCEPT), FE_INEXACT);
	CHECK(isinf(log(0)) && fetestexcept(FE_DIVBYZERO));
	CHECK(!fesetenv(&saved) && fegetround() == FE_TONEAREST &&
	      !fetestexcept(FE_ALL_EXCEPT));
	CHECK(!feraiseexcept(FE_INVALID) && fetestexcept(FE_INVALID));
	CHECK(!fesetenv(FE_DFL_ENV) && !fetestexcept(FE_INVALID));
}

int main(void)
{
	functions();
	environment();
}
