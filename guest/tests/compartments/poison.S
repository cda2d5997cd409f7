/* SPDX-License-Identifier: BSD-2-Clause */
/* A driver that has its DDC in every register whenever it crosses. */
#include "../../libcapio/gate.h"
#include "dump.h"

#define OUR_DUMP	176
#define FRAME_SIZE	(OUR_DUMP + DUMP_SIZE)

	.text

/* x0: the compartment, x1: where to dump the registers that come back */
	function enter_poisoned
	sub	sp, sp, #FRAME_SIZE
	callee_saved stp
	stp	x0, x1, [sp, #160]
	MORELLO_MRS(c29, MORELLO_DDC)
	poison	DRIVERS_FPCR
	ldr	x0, [sp, #160]
	bl	capio_gate_enter
	dump	OUR_DUMP

	ldr	x0, [sp, #168]
	add	x1, sp, #OUR_DUMP
	mov	x2, #DUMP_SIZE / 16
1:	MORELLO_LDR(c9, x1, 0)
	MORELLO_STR(c9, x0, 0)
	add	x0, x0, #16
	add	x1, x1, #16
	subs	x2, x2, #1
	b.ne	1b
	callee_saved ldp
	add	sp, sp, #FRAME_SIZE
	ret

/* A capio_service_fn. Its context is where to note FPCR, and CID after it. */
	function serve_poisoned
	mrs	x9, fpcr
	str	x9, [x0]
	MORELLO_MRS(c9, MORELLO_CID_EL0)
	MORELLO_STR(c9, x0, 16)
	stp	x29, x30, [sp, #-16]!
	MORELLO_MRS(c29, MORELLO_DDC)
	poison	DRIVERS_FPCR
	ldp	x29, x30, [sp], #16
	ret

	.section .note.GNU-stack, "", %progbits
