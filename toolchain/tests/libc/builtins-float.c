// SPDX-License-Identifier: BSD-2-Clause
/* long double in software, against the compiler's folding and the processor's double. */
#include <complex.h>
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "check.h"

#define THIRD (1.0L / 3)

static int same(long double a, long double b)
{
	return isnan(a) ? isnan(b) : !memcmp(&a, &b, sizeof(a));
}

/* The compiler folds the one side, and the library computes the other. */
#define FOLDS(a, op, b)                                                  \
	CHECK(same(OPAQUE((long double)(a)) op OPAQUE((long double)(b)), \
		   (long double)(a)op(long double)(b)))
#define PAIR(a, b)       \
	FOLDS(a, +, b);  \
	FOLDS(a, -, b);  \
	FOLDS(a, *, b);  \
	FOLDS(a, /, b);  \
	FOLDS(a, <, b);  \
	FOLDS(a, >=, b); \
	FOLDS(a, ==, b)
#define WITH(a)                 \
	PAIR(a, THIRD);         \
	PAIR(a, -0.0);          \
	PAIR(a, -LDBL_MAX);     \
	PAIR(a, LDBL_TRUE_MIN); \
	PAIR(a, INFINITY)
#define CONVERTS(type, x) CHECK((type)OPAQUE(x) == (type)(x))

static void folded(void)
{
	WITH(0.0);
	WITH(-THIRD - LDBL_EPSILON);
	WITH(LDBL_MIN * 1.1L);
	WITH(LDBL_MAX);
	WITH(INFINITY);
	PAIR(NAN, 1);
	PAIR(1 + LDBL_EPSILON, LDBL_EPSILON / 2);
	CONVERTS(double, THIRD);
	CONVERTS(float, 1e-42L);
	CONVERTS(_Float16, THIRD);
	CONVERTS(long double, DBL_TRUE_MIN);
	CONVERTS(long double, INT64_MIN);
	CONVERTS(long double, UINT32_MAX);
	CONVERTS(int, -2147483648.9L);
	CONVERTS(uint64_t, 18446744073709551615.5L);
	CONVERTS(__int128, -1e38L);
	CONVERTS(unsigned __int128, 3e38);
	CONVERTS(double, ((__int128)1 << 100) + ((__int128)1 << 47) + 1);
	CONVERTS(float, ~(unsigned __int128)0 >> 1);
}

static double random_double(void)
{
	return ldexp(mrand48() * 0x1p22 + lrand48(),
		     rand() % 4 ? rand() % 60 : rand() % 2100 - 1130);
}

/* Rounding twice is harmless, with more than twice the precision. */
#define AS_DOUBLE(op)                                            \
	do {                                                     \
		int flags;                                       \
                                                                 \
		feclearexcept(FE_ALL_EXCEPT);                    \
		hardware = a op b;                               \
		flags = fetestexcept(FE_ALL_EXCEPT);             \
		feclearexcept(FE_ALL_EXCEPT);                    \
		software = OPAQUE(OPAQUE((long double)a) op b);  \
		CHECK_EQUAL(fetestexcept(FE_ALL_EXCEPT), flags); \
		CHECK(same(software, hardware));                 \
	} while (0)

static void against_double(int mode)
{
	fesetround(mode);
	for (int i = 0; i < 500; i++) {
		volatile double a = random_double(),
				b = i % 16 ? random_double() : -a, hardware,
				software;

		AS_DOUBLE(+);
		AS_DOUBLE(*);
		AS_DOUBLE(/);
	}
}

static void complex_and_powers(void)
{
	CHECK(OPAQUE(CMPLX(1, 2)) * OPAQUE(CMPLX(3, 4)) == CMPLX(-5, 10));
	CHECK(OPAQUE(CMPLXF(-5, 10)) / OPAQUE(CMPLXF(3, 4)) == CMPLXF(1, 2));
	CHECK(OPAQUE(CMPLXL(0x1p9000L, 0x1p9000L)) /
		      OPAQUE(CMPLXL(0, 0x1p9000L)) ==
	      CMPLXL(1, -1));
	CHECK(OPAQUE(CMPLX(0x1p600, 0)) / OPAQUE(CMPLX(0x1p200, 0x1p-1000)) ==
	      CMPLX(0x1p400, -0x1p-800));
	CHECK(isinf(creal(OPAQUE(CMPLX(INFINITY, NAN)) * OPAQUE(CMPLX(1, 0)))));
	CHECK(isinf(creal(OPAQUE(CMPLX(1, 1)) / OPAQUE(CMPLX(0, 0)))));
	CHECK(OPAQUE(CMPLX(1, 1)) / OPAQUE(CMPLX(INFINITY, INFINITY)) == 0);
	CHECK(__builtin_powi(3, OPAQUE(5)) == 243 &&
	      __builtin_powil(2, OPAQUE(-3)) == 0.125);
}

int main(void)
{
	folded();
	complex_and_powers();
	against_double(FE_UPWARD);
	against_double(FE_DOWNWARD);
	against_double(FE_TOWARDZERO);
	against_double(FE_TONEAREST);
}
