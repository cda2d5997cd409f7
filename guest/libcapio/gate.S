/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The crossings between a driver, in Executive mode, and an application, in
 * Restricted mode.
 *
 * Each mode has its own SP, DDC and thread pointer, and Restricted code cannot
 * touch the Executive ones. So however the application comes back, SP points at
 * the frame that capio_gate_enter() left, and that alone says which call this
 * is. The two sealed entries carry no state, and one that is kept or reused can
 * only do what it could before.
 *
 * No branch here links: that would hand over this PCC, unsealed.
 */
#include <capio/morello.h>

#include "gate.h"

/* After callee_saved */
#define FRAME_COMPARTMENT 160
#define FRAME_FP	176 /* FPCR and FPSR */
#define FRAME_CID	192
#define FRAME_RDDC	208 /* An outer call's, if a service or a handler makes this one */
#define FRAME_RCSP	224
#define FRAME_RCTPIDR	240
#define FRAME_SIZE	256

	/* Leaves x0 as an integer, c30 as it is, and nothing else. */
	.macro	scrub
	add	x0, x0, #0
	.irp	n,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29
	mov	x\n, #0
	.endr
	.irp	n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	movi	d\n, #0		/* which clears the upper half too */
	.endr
	msr	nzcv, xzr
	.endm

	/* The two modes share these registers. Both macros corrupt x9 and x10. */
	.macro	save_shared
	mrs	x9, fpcr
	mrs	x10, fpsr
	stp	x9, x10, [sp, #FRAME_FP]
	MORELLO_MRS(c9, MORELLO_CID_EL0)
	MORELLO_STR(c9, sp, FRAME_CID)
	msr	fpcr, xzr
	msr	fpsr, xzr
	mov	x9, #0
	MORELLO_MSR(MORELLO_CID_EL0, c9)
	.endm

	.macro	restore_shared
	ldp	x9, x10, [sp, #FRAME_FP]
	msr	fpcr, x9
	msr	fpsr, x10
	MORELLO_LDR(c9, sp, FRAME_CID)
	MORELLO_MSR(MORELLO_CID_EL0, c9)
	.endm

	.text

/* x0: the compartment, x1: the argument */
	function capio_gate_enter
	sub	sp, sp, #FRAME_SIZE
	callee_saved stp
	str	x0, [sp, #FRAME_COMPARTMENT]
	mov	x9, sp
	str	x9, [x0, #GATE_FRAME]

	MORELLO_MRS(c9, MORELLO_RDDC_EL0)
	MORELLO_MRS(c10, MORELLO_RCSP_EL0)
	MORELLO_MRS(c11, MORELLO_RCTPIDR_EL0)
	MORELLO_STP(c9, c10, sp, FRAME_RDDC)
	MORELLO_STR(c11, sp, FRAME_RCTPIDR)
	MORELLO_LDR(c9, x0, GATE_DDC)
	ldr	x10, [x0, #GATE_INBOX]
	mov	x11, #0
	MORELLO_MSR(MORELLO_RDDC_EL0, c9)
	MORELLO_MSR(MORELLO_RCSP_EL0, c10)
	MORELLO_MSR(MORELLO_RCTPIDR_EL0, c11)

	MORELLO_LDR(c30, x0, GATE_PCC)
	mov	x0, x1
to_application:
	save_shared

/*
 * A signal that comes before this check is noticed by it. From here up to
 * capio_gate_ask, one evicts as if the application were already running.
 */
	function capio_gate_depart
	ldr	x9, [sp, #FRAME_COMPARTMENT]
	ldr	w9, [x9, #GATE_EVICTION]
	cbnz	w9, capio_gate_leave
	scrub
	MORELLO_BRR(c30)

/* A sealed entry. x0: the operation, x1: its argument, c2: a packet, c30: the way back */
	function capio_gate_ask
	restore_shared
	ldr	x9, [sp, #FRAME_COMPARTMENT]
	MORELLO_STP(c30, c2, x9, GATE_LINK)
	stp	x0, x1, [sp, #-16]!
	scrub
	ldp	x1, x2, [sp], #16
	ldr	x0, [sp, #FRAME_COMPARTMENT]
	mov	x29, sp
	bl	capio_gate_serve

	ldr	x9, [sp, #FRAME_COMPARTMENT]
	MORELLO_LDR(c30, x9, GATE_LINK)
	MORELLO_STP(czr, czr, x9, GATE_LINK)
	/* The way back must lead to Restricted mode. This untags an entry. */
	mov	x9, #MORELLO_PERM_EXECUTIVE
	MORELLO_CLRPERM(c30, c30, x9)
	b	to_application

/* A sealed entry, and where an eviction resumes. x0: the result */
	function capio_gate_leave
	restore_shared
	MORELLO_LDP(c9, c10, sp, FRAME_RDDC)
	MORELLO_LDR(c11, sp, FRAME_RCTPIDR)
	MORELLO_MSR(MORELLO_RDDC_EL0, c9)
	MORELLO_MSR(MORELLO_RCSP_EL0, c10)
	MORELLO_MSR(MORELLO_RCTPIDR_EL0, c11)
	scrub
	callee_saved ldp
	add	sp, sp, #FRAME_SIZE
	ret

	.section .note.GNU-stack, "", %progbits
