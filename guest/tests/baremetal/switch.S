/* SPDX-License-Identifier: BSD-2-Clause */
/* Start-up, and the switch between the executor at EL3 and a case. */
#include <capio/morello.h>
#include "executor.h"

#define CPTR_EL3_EC	(1 << 9)

/* Runs `\move slot, register` for each capability system register. */
.macro each_sysreg move
	\move	AT_CSP_EL0, 0, 4, 1, 0
	\move	AT_CSP_EL1, 4, 4, 1, 0
	\move	AT_CSP_EL2, 6, 4, 1, 0
	\move	AT_RCSP_EL0, 7, 4, 1, 3
	\move	AT_DDC_EL0, 0, 4, 1, 1
	\move	AT_DDC_EL1, 4, 4, 1, 1
	\move	AT_DDC_EL2, 6, 4, 1, 1
	\move	AT_RDDC_EL0, 3, 4, 3, 1
	\move	AT_CTPIDR_EL0, 3, 13, 0, 2
	\move	AT_CTPIDR_EL1, 0, 13, 0, 4
	\move	AT_CTPIDRRO_EL0, 3, 13, 0, 3
	\move	AT_RCTPIDR_EL0, 3, 13, 0, 4
	\move	AT_CID_EL0, 3, 13, 0, 7
	\move	AT_CELR_EL1, 0, 4, 0, 1
	\move	AT_CELR_EL2, 4, 4, 0, 1
	\move	AT_CVBAR_EL1, 0, 12, 0, 0
	\move	AT_PCC, 6, 4, 0, 1		// CELR_EL3
.endm

.macro load_sysreg slot, op1, crn, crm, op2
	MORELLO_LDR(c0, sp, \slot * 16)
	MORELLO_MSR(MORELLO_SYSREG(\op1, \crn, \crm, \op2), c0)
.endm

.macro save_sysreg slot, op1, crn, crm, op2
	MORELLO_MRS(c0, MORELLO_SYSREG(\op1, \crn, \crm, \op2))
	MORELLO_STR(c0, sp, \slot * 16)
.endm

#define NUMBERS 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30

/* Runs `\move` for what a C function must preserve. */
.macro each_preserved move
	adr	x1, preserved
	\move	x19, x20, [x1]
	\move	x21, x22, [x1, 16]
	\move	x23, x24, [x1, 32]
	\move	x25, x26, [x1, 48]
	\move	x27, x28, [x1, 64]
	\move	x29, x30, [x1, 80]
	\move	x2, xzr, [x1, 96]		// the stack pointer
.endm

	.text
	.globl	_start
_start:
	mov	x0, CPTR_EL3_EC
	msr	cptr_el3, x0
	isb
	adr	x0, vectors
	MORELLO_CVTP(c0, x0)
	MORELLO_MSR(MORELLO_SYSREG(6, 12, 0, 0), c0)	// CVBAR_EL3
	ldr	x0, =VECTOR_PAGE
	MORELLO_CVTP(c0, x0)
	MORELLO_MSR(MORELLO_SYSREG(4, 12, 0, 0), c0)	// CVBAR_EL2
	adr	x0, stack_top
	mov	sp, x0
	b	main

/* The case has no use of CSP_EL3, so that holds the place to save to. */
	.globl	switch_to_case
switch_to_case:
	mov	x2, sp
	each_preserved stp
	mov	sp, x0
	each_sysreg load_sysreg
	.irp	n, NUMBERS, 31
	ldr	q\n, [sp, \n * 16]
	.endr
	.irp	n, NUMBERS
	MORELLO_INSN2(0xc2400000 | \n << 10 | \n, none, sp)	// ldr c\n
	.endr
	eret

case_ended:
	.irp	n, NUMBERS
	MORELLO_INSN2(0xc2000000 | \n << 10 | \n, none, sp)	// str c\n
	.endr
	.irp	n, NUMBERS, 31
	str	q\n, [sp, (NUM_CAPS + \n) * 16]
	.endr
	each_sysreg save_sysreg
	each_preserved ldp
	mov	sp, x2
	ret

	.balign	0x800
vectors:
	.rept	16
	b	case_ended
	.balign	0x80
	.endr

	.globl	lower_vectors
lower_vectors:
	.rept	16
	smc	. - lower_vectors
	.balign	0x80
	.endr

	.data
	.balign	16
preserved:
	.skip	112
	.skip	0x4000
stack_top:
