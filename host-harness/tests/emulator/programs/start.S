/* SPDX-License-Identifier: BSD-2-Clause */
/* Turn capabilities on, run test(), and step over each instruction that faults. */
#include <capio/morello.h>

	.globl	_start
_start:
	mov	x0, 0x3c0000			// FPEN and CEN
	msr	cpacr_el1, x0
	isb
	adr	x0, vectors
	MORELLO_CVTP(c0, x0)
	MORELLO_MSR(MORELLO_CVBAR_EL1, c0)
	mrs	x0, mpidr_el1
	and	x0, x0, 1
	adr	x1, stacks
	add	x1, x1, x0, lsl 12
	add	sp, x1, 0x1000
	bl	test
	ldr	x1, =0x20026			// the application has exited
	stp	x1, x0, [sp, -16]!
	mov	x1, sp
	mov	x0, 0x18
	hlt	0xf000

	.balign	0x800
vectors:
	.skip	0x200
	str	x0, [sp, -16]!
	mrs	x0, elr_el1
	add	x0, x0, 4
	MORELLO_CVTP(c0, x0)
	MORELLO_MSR(MORELLO_CELR_EL1, c0)
	ldr	x0, [sp], 16
	eret

	.data
	.balign	16
stacks:
	.skip	0x2000
