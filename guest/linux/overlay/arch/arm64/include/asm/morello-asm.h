/* SPDX-License-Identifier: GPL-2.0-only */
/* Morello's part in CPU bring-up and in exception entry and return. */
#ifndef __ASM_MORELLO_ASM_H
#define __ASM_MORELLO_ASM_H

/* clang-format off */

#ifdef CONFIG_ARM64_MORELLO

#include <asm/asm-offsets.h>
#include <asm/memory.h>
#include <asm/morello-state.h>
#include <asm/sysreg.h>

#include <capio/morello.h>

#define CPACR_EL1_CEN		(3 << 18)	/* capabilities at EL0 and EL1 */

#define SYS_CCTLR_EL1		sys_reg(3, 0, 1, 2, 2)

/* The frame of an exception from EL0, from the lowest address of the stack */
#define USER_FRAME		(THREAD_SIZE - PT_REGS_SIZE)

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

	.macro	morello_store_cregs, cregs
	MORELLO_STP(c0, c1, sp, \cregs + 16 * 0)
	MORELLO_STP(c2, c3, sp, \cregs + 16 * 2)
	MORELLO_STP(c4, c5, sp, \cregs + 16 * 4)
	MORELLO_STP(c6, c7, sp, \cregs + 16 * 6)
	MORELLO_STP(c8, c9, sp, \cregs + 16 * 8)
	MORELLO_STP(c10, c11, sp, \cregs + 16 * 10)
	MORELLO_STP(c12, c13, sp, \cregs + 16 * 12)
	MORELLO_STP(c14, c15, sp, \cregs + 16 * 14)
	MORELLO_STP(c16, c17, sp, \cregs + 16 * 16)
	MORELLO_STP(c18, c19, sp, \cregs + 16 * 18)
	MORELLO_STP(c20, c21, sp, \cregs + 16 * 20)
	MORELLO_STP(c22, c23, sp, \cregs + 16 * 22)
	MORELLO_STP(c24, c25, sp, \cregs + 16 * 24)
	MORELLO_STP(c26, c27, sp, \cregs + 16 * 26)
	MORELLO_STP(c28, c29, sp, \cregs + 16 * 28)
	MORELLO_STR(c30, sp, \cregs + 16 * 30)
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

	/* Merge \cregs into the registers. x0 and x30 are reloaded from \frame. */
	.macro	morello_merge_cregs, cregs, frame
	/* x30 is needed as scratch, so park its result in memory. */
	ldr	x30, [sp, #\frame + S_LR]
	morello_merge	30, (\cregs + 16 * 30), 0
	MORELLO_STR(c30, sp, \cregs + 16 * 30)

	ldr	x0, [sp, #\frame + S_X0]
	.irp	n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29
	morello_merge	\n, (\cregs + 16 * \n), 30
	.endr
	MORELLO_LDR(c30, sp, \cregs + 16 * 30)
	.endm

	/* From the frame to struct morello_state and back, with DAIF masked. */
	.macro	morello_sp_to_state
	sub	sp, sp, #THREAD_SIZE
	add	sp, sp, #PT_REGS_SIZE
	.endm

	.macro	morello_sp_to_frame
	sub	sp, sp, #PT_REGS_SIZE
	add	sp, sp, #THREAD_SIZE
	.endm

	/*
	 * Save the capabilities, before anything writes a general register.
	 * Those of EL1 go in the frame, which lets kernel code hold one across
	 * an interrupt, a fault or preemption. Corrupts x0.
	 */
	.macro	morello_save_regs, el
	.if	\el == 0
	morello_sp_to_state
	morello_store_cregs MORELLO_STATE_CREGS
	MORELLO_MRS(c0, MORELLO_CSP_EL0)
	MORELLO_STR(c0, sp, MORELLO_STATE_CSP)
	MORELLO_MRS(c0, MORELLO_CELR_EL1)
	MORELLO_STR(c0, sp, MORELLO_STATE_PCC)
	morello_sp_to_frame
	.else
	morello_store_cregs S_CREGS
	.endif
	.endm

	/*
	 * With the integers already reloaded from the frame, give the registers
	 * their capabilities back. See struct morello_state.
	 */
	.macro	morello_restore_regs, el
	.if	\el == 0
	morello_sp_to_state

	/* SCVALUE untags a sealed capability, so no sentry is ever entered. */
	MORELLO_LDR(c0, sp, MORELLO_STATE_PCC)
	ldr	x30, [sp, #USER_FRAME + S_PC]
	MORELLO_SCVALUE(c0, c0, x30)
	MORELLO_MSR(MORELLO_CELR_EL1, c0)

	ldr	x0, [sp, #USER_FRAME + S_SP]
	morello_merge	0, MORELLO_STATE_CSP, 30
	MORELLO_MSR(MORELLO_CSP_EL0, c0)

	morello_merge_cregs MORELLO_STATE_CREGS, USER_FRAME
	morello_sp_to_frame
	.else
	/* The whole kernel runs under one PCC. */
	ldr	x0, [sp, #S_PC]
	MORELLO_CVTP(c0, x0)
	MORELLO_MSR(MORELLO_CELR_EL1, c0)

	morello_merge_cregs S_CREGS, 0
	.endif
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
