// SPDX-License-Identifier: BSD-2-Clause
/* Spin on the clock, and do a known amount of work each time that it moves. */
#include "bare.h"

#define GICD	  0x08000000
#define GICR	  0x080a0000
#define GICR_SGIS (GICR + 0x10000)

/* clang-format off */
__asm__(".balign 0x800\n"
	"counted_vectors:\n"
	".skip 0x200\n"
	"	eret\n"
	".balign 0x80\n"
	"	mrs x4, icc_iar1_el1\n"
	"	msr icc_eoir1_el1, x4\n"
	"	eret\n");
/* clang-format on */

/* Lets this CPU interrupt itself, with SGI 0. */
static void enable_interrupts(void)
{
	REG(32, GICD) = 0x12;		/* affinity routing, and group 1 */
	REG(32, GICR + 0x14) = 0;	/* awake */
	REG(32, GICR_SGIS + 0x80) = 1;	/* in group 1 */
	REG(32, GICR_SGIS + 0x100) = 1; /* enabled */
					/* clang-format off */
	__asm__ volatile("msr icc_pmr_el1, %0\n"
			 "msr icc_igrpen1_el1, %1\n"
			 "adr x4, counted_vectors\n"
			 MORELLO_CVTP(c4, x4)
			 MORELLO_MSR(MORELLO_CVBAR_EL1, c4)
			 "msr daifclr, 2"
			 :
			 : "r"(0xfful), "r"(1ul)
			 : "x4");
					/* clang-format on */
}

int test(unsigned int cpu)
{
	static uint32_t ram;

	enable_device();
	enable_interrupts();
	/* clang-format off */
	__asm__ volatile("mrs x1, cntvct_el0\n"
			 "1: yield\n"			/* 4 to notice */
			 "mrs x2, cntvct_el0\n"
			 "cmp x1, x2\n"
			 "b.eq 1b\n"
			 "mov x1, x2\n"			/* 2 */
			 "mov x3, 100\n"
			 "2: subs x3, x3, 1\n"		/* 200 */
			 "b.ne 2b\n"
			 "ldr w4, [%[device]]\n"	/* 3, with 2 to the device */
			 "str w4, [%[device]]\n"
			 "str w4, [%[ram]]\n"
			 "svc 0\n"			/* 2 with its handler */
			 "msr icc_sgi1r_el1, %[self]\n"	/* 5 with its handler */
			 "isb\n"
			 "yield\n"			/* 5: two hints are no spin */
			 "nop\n"
			 "yield\n"
			 "nop\n"
			 "b 1b"
			 : : [device] "r"(BAR + 0x5400ul), [ram] "r"(&ram), [self] "r"(1ul)
			 : "x1", "x2", "x3", "x4", "cc", "memory");
	/* clang-format on */
	return 1;
}
