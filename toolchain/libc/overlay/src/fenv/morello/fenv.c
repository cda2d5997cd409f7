// SPDX-License-Identifier: BSD-2-Clause
/* FPCR has the rounding mode, and FPSR the exceptions raised so far. */
#include <features.h>
#include <fenv.h>

#define ROUNDING (FE_UPWARD | FE_DOWNWARD)

#define READ(name)                                                    \
	({                                                            \
		unsigned long value;                                  \
		__asm__ __volatile__("mrs %0, " #name : "=r"(value)); \
		value;                                                \
	})
#define WRITE(name, value)                       \
	__asm__ __volatile__("msr " #name ", %0" \
			     :                   \
			     : "r"((unsigned long)(value)))

int fegetround(void)
{
	return READ(fpcr) & ROUNDING;
}

hidden int __fesetround(int mode)
{
	WRITE(fpcr, (READ(fpcr) & ~ROUNDING) | mode);
	return 0;
}

int fetestexcept(int exceptions)
{
	return READ(fpsr) & exceptions & FE_ALL_EXCEPT;
}

int feclearexcept(int exceptions)
{
	WRITE(fpsr, READ(fpsr) & ~(exceptions & FE_ALL_EXCEPT));
	return 0;
}

int feraiseexcept(int exceptions)
{
	WRITE(fpsr, READ(fpsr) | (exceptions & FE_ALL_EXCEPT));
	return 0;
}

int fegetenv(fenv_t *environment)
{
	environment->__fpcr = READ(fpcr);
	environment->__fpsr = READ(fpsr);
	return 0;
}

int fesetenv(const fenv_t *environment)
{
	fenv_t wanted =
		environment == FE_DFL_ENV ? (fenv_t){ 0 } : *environment;

	WRITE(fpcr, wanted.__fpcr);
	WRITE(fpsr, wanted.__fpsr);
	return 0;
}
