/* SPDX-License-Identifier: BSD-2-Clause */
#include <capio/morello.h>

#include "hold.h"

#define ALL_REGISTERS 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
#define CALLEE_SAVED 19,20,21,22,23,24,25,26,27,28,29,30

	/* With no register to spare, the stack pointer addresses the structure. */
	.macro	enter, name
	.globl	\name
	.type	\name, %function
\name:
	sub	sp, sp, #96
	.irp	n, CALLEE_SAVED
	str	x\n, [sp, #8 * (\n - 19)]
	.endr
	mov	x1, sp
	str	x1, [x0, #HOLD_CALLER_SP]
	MORELLO_LDR(c1, x0, HOLD_CSP)
	MORELLO_CPY(csp, c1)
	.irp	n, ALL_REGISTERS
	MORELLO_LDR(c\n, sp, 16 * \n)
	.endr
	.endm

	.text
leave:
	.irp	n, ALL_REGISTERS
	MORELLO_STR(c\n, sp, 16 * \n)
	.endr
	MORELLO_CPY(c0, csp)
	MORELLO_STR(c0, sp, HOLD_CSP)
	ldr	x1, [sp, #HOLD_CALLER_SP]
	mov	sp, x1
	.irp	n, CALLEE_SAVED
	ldr	x\n, [sp, #8 * (\n - 19)]
	.endr
	add	sp, sp, #96
	ret

	enter	hold_across_syscall
	svc	#0
	b	leave

	enter	hold_until_released
1:	ldr	s0, [sp, #HOLD_RELEASED]
	fcmp	s0, #0.0
	b.eq	1b
	b	leave

	enter	hold_across_trap
	brk	#0
	b	leave

	/* If the trap returned in A64, the second BX would leave us in C64. */
	enter	hold_across_trap_in_c64
	MORELLO_BX4
	brk	#0
	MORELLO_BX4
	adr	x0, .			/* a capability in C64, an integer in A64 */
	b	leave

	enter	hold_across_trap_in_restricted
	adr	x1, 1f
	MORELLO_SCVALUE(c0, c0, x1)
	adr	x1, leave
	MORELLO_CVTP(c1, x1)
	MORELLO_BRR(c0)
1:	brk	#0
	MORELLO_CVTP(c0, x0)
	MORELLO_BR(c1)

	.section .note.GNU-stack, "", %progbits
