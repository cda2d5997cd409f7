/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Exits with the number of tagged registers that it started with, PCC aside.
 * It has no C library, whose start-up code would overwrite them.
 */
#include <asm/unistd.h>

#include <capio/morello.h>

	.text
	.globl	_start
_start:
	MORELLO_GCTAG(x0, c0)
	.irp	n,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,sp
	MORELLO_GCTAG(x1, c\n)
	add	x0, x0, x1
	.endr

	.macro	count, sysreg:vararg
	MORELLO_MRS(c1, \sysreg)
	MORELLO_GCTAG(x1, c1)
	add	x0, x0, x1
	.endm

	count	MORELLO_DDC
	count	MORELLO_CID_EL0
	count	MORELLO_CTPIDR_EL0
	count	MORELLO_CTPIDRRO_EL0
	count	MORELLO_RCSP_EL0
	count	MORELLO_RCTPIDR_EL0
	count	MORELLO_RDDC_EL0

	mov	x8, #__NR_exit
	svc	#0

	.section .note.GNU-stack, "", %progbits
