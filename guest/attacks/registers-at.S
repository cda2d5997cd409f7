/* SPDX-License-Identifier: BSD-2-Clause */
/* Saves every capability register before compiled code can overwrite one. */
#include <asm/unistd.h>

#include <capio/morello.h>

	/* Saves c0 to c30 on the stack, and then copies them to \to. */
	.macro	save, to:vararg
	sub	sp, sp, #31 * 16
	.irp	n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	MORELLO_STR(c\n, sp, \n * 16)
	.endr
	\to
	.rept	31
	MORELLO_LDR(c10, sp, 0)
	MORELLO_STR(c10, x9, 0)
	add	sp, sp, #16
	add	x9, x9, #16
	.endr
	.endm

	.text
	.globl	attack_start
attack_start:
	save	ldr x9, =registers_at_exec
	b	_start

	.globl	registers_after_ioctl
registers_after_ioctl:
	mov	x8, #__NR_ioctl
	svc	#0
	save	mov x9, x3
	ret

	.bss
	.balign	16
	.globl	registers_at_exec
registers_at_exec:
	.space	31 * 16

	.section .note.GNU-stack, "", %progbits
