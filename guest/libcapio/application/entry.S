/* SPDX-License-Identifier: BSD-2-Clause */
/* The application's side of the gate, which keeps none of its registers. */
#include <capio/morello.h>

#include "../gate.h"

#define FRAME_FP	160
#define FRAME_SIZE	176

	.text

/* x0: the argument. SP is the inbox's address. */
	function capio_start
	mov	x19, x0
	mov	x20, sp
	adrp	x21, inbox
	ldr	x9, [x21, #:lo12:inbox]
	cbnz	x9, 1f
	str	x20, [x21, #:lo12:inbox]
	bl	capio_relocate
1:	mov	x0, x19
	add	x1, x20, #INBOX_LOANS
	bl	capio_main
	MORELLO_LDR(c9, x20, INBOX_LEAVE)
	MORELLO_BR(c9)

	function capio_ask
	sub	sp, sp, #FRAME_SIZE
	callee_saved stp
	mrs	x9, fpcr
	mrs	x10, fpsr
	stp	x9, x10, [sp, #FRAME_FP]

	cbz	x2, 1f
	MORELLO_LDR(c2, x2, 0)
1:	adrp	x9, inbox
	ldr	x9, [x9, #:lo12:inbox]
	MORELLO_LDR(c9, x9, INBOX_ASK)
	adr	x30, 2f
	MORELLO_CVTP(c30, x30)
	MORELLO_BR(c9)

2:	ldp	x9, x10, [sp, #FRAME_FP]
	msr	fpcr, x9
	msr	fpsr, x10
	callee_saved ldp
	add	sp, sp, #FRAME_SIZE
	ret

	.bss
	.balign	8
inbox:	.skip	8

	.section .note.GNU-stack, "", %progbits
