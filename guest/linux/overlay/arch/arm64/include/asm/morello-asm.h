/* SPDX-License-Identifier: GPL-2.0-only */
/* Morello's part in CPU bring-up and in exception entry and return. */
#ifndef __ASM_MORELLO_ASM_H
#define __ASM_MORELLO_ASM_H

/* clang-format off */

#ifdef CONFIG_ARM64_MORELLO

#include <asm/asm-offsets.h>
#include <asm/sysreg.h>

#include <capio/morello.h>

#define CPACR_EL1_CEN		(3 << 18)	/* capabilities at EL0 and EL1 */

#define SYS_CCTLR_EL0		sys_reg(3, 3, 1, 2, 2)
#define SYS_CCTLR_EL1		sys_reg(3, 0, 1, 2, 2)
#define CCTLR_PERMVCT		(1 << 6)	/* read CNTVCT without System */

#define S_CREG(n)		(S_CREGS + 16 * (n))

	/*
	 * Turn capabilities on. From then on exceptions are taken to CVBAR_EL1,
	 * so this must follow the integer write to VBAR_EL1, which left it
	 * untagged. Corrupts x16; the caller supplies the final ISB.
	 */
	.macro	morello_init_cpu
	mrs	x16, cpacr_el1
	orr	x16, x16, #CPACR_EL1_CEN
	msr	cpacr_el1, x16
	isb

	/* A64 on exception entry, and no base added to integer pointers. */
	msr_s	SYS_CCTLR_EL1, xzr
	mov	x16, #CCTLR_PERMVCT
	msr_s	SYS_CCTLR_EL0, x16
	isb

	mrs	x16, vbar_el1
	MORELLO_CVTP(c16, x16)
	MORELLO_MSR(MORELLO_CVBAR_EL1, c16)

	/* EL0 can read these, and some reset to the all-powerful capability. */
	MORELLO_MSR(MORELLO_DDC_EL0, czr)
	MORELLO_MSR(MORELLO_CID_EL0, czr)
	MORELLO_MSR(MORELLO_CTPIDR_EL0, czr)
	MORELLO_MSR(MORELLO_CTPIDRRO_EL0, czr)
	MORELLO_MSR(MORELLO_RDDC_EL0, czr)
	MORELLO_MSR(MORELLO_RCSP_EL0, czr)
	MORELLO_MSR(MORELLO_RCTPIDR_EL0, czr)
	.endm

	.macro	morello_save_pair, a, b
	MORELLO_STP(c\a, c\b, sp, S_CREG(\a))
	.endm

	/*
	 * Fill in pt_regs::morello, before anything writes a general register.
	 * Exceptions from EL1 save them too, which lets kernel code hold a
	 * capability in a register across an interrupt, a fault or preemption.
	 * Corrupts x0.
	 */
	.macro	morello_save_regs, el
	morello_save_pair	0, 1
	morello_save_pair	2, 3
	morello_save_pair	4, 5
	morello_save_pair	6, 7
	morello_save_pair	8, 9
	morello_save_pair	10, 11
	morello_save_pair	12, 13
	morello_save_pair	14, 15
	morello_save_pair	16, 17
	morello_save_pair	18, 19
	morello_save_pair	20, 21
	morello_save_pair	22, 23
	morello_save_pair	24, 25
	morello_save_pair	26, 27
	morello_save_pair	28, 29
	MORELLO_STR(c30, sp, S_CREG(30))

	MORELLO_MRS(c0, MORELLO_CELR_EL1)
	MORELLO_STR(c0, sp, S_PCC)
	.if	\el == 0
	MORELLO_MRS(c0, MORELLO_CSP_EL0)
	MORELLO_STR(c0, sp, S_CSP)
	.endif
	.endm

	/*
	 * Register \n holds an integer. Make it the capability saved at \at, if
	 * that has the same address. Corrupts register \tmp.
	 */
	.macro	morello_merge, n, at, tmp
	MORELLO_LDR(c\tmp, sp, \at)
	cmp	x\tmp, x\n
	MORELLO_CSEL_EQ(c\n, c\tmp, c\n)
	.endm

	/*
	 * With x0-x30 already reloaded from pt_regs, give the registers their
	 * capabilities back. See struct morello_regs.
	 */
	.macro	morello_restore_regs, el
	/* x30 is needed as scratch, so park its result in the frame. */
	morello_merge	30, S_CREG(30), 0
	MORELLO_STR(c30, sp, S_CREG(30))

	/* SCVALUE untags a sealed capability, so no sentry is ever entered. */
	MORELLO_LDR(c0, sp, S_PCC)
	ldr	x30, [sp, #S_PC]
	MORELLO_SCVALUE(c0, c0, x30)
	MORELLO_MSR(MORELLO_CELR_EL1, c0)

	.if	\el == 0
	ldr	x0, [sp, #S_SP]
	morello_merge	0, S_CSP, 30
	MORELLO_MSR(MORELLO_CSP_EL0, c0)
	.endif

	ldr	x0, [sp, #S_X0]
	.irp	n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29
	morello_merge	\n, S_CREG(\n), 30
	.endr
	MORELLO_LDR(c30, sp, S_CREG(30))
	.endm

#else

	.macro	morello_init_cpu
	.endm

	.macro	morello_save_regs, el
	.endm

	.macro	morello_restore_regs, el
	.endm

#endif /* CONFIG_ARM64_MORELLO */

/* clang-format on */

#endif /* __ASM_MORELLO_ASM_H */
