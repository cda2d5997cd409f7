/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The entry point, with argc, argv, envp and auxv in C0 to C3.
 *
 * PCC and two entries of auxv cover the whole image. The code that uses them
 * runs on a small part of the stack, which is then wiped, as the registers are.
 */
#include "asm.h"

#define SCRATCH 1024

	.text
function _start
	.cfi_undefined c30
	mov	x29, #0
	mov	c19, c0
	mov	c20, c1
	mov	c21, c2
	mov	c22, c3
	mov	c23, csp
	mov	x0, #SCRATCH
	sub	c24, c23, #SCRATCH
	scbnds	c24, c24, x0
	add	csp, c24, #SCRATCH

	mov	c0, c22
	adr	c1, .Llayout
	bl	__relocate

	mov	c0, c20
	mov	c1, c21
	mov	c2, c22
	mov	c3, c23
	bl	__init_process

	mov	csp, c23
1:	stp	xzr, xzr, [c24], #16
	cmp	x24, x23
	b.ne	1b

	/* The table's sentries have the narrow bounds, so this narrows PCC. */
	adrp	c0, :got:main
	ldr	c0, [c0, :got_lo12:main]
	mov	c1, c19
	mov	c2, c20
	mov	c3, c21
	adrp	c4, :got:__run_main
	ldr	c4, [c4, :got_lo12:__run_main]
	clear_registers
	br	c4
end _start

	.balign	8
.Llayout:	/* struct layout */
	.xword	__cap_relocs_start, __cap_relocs_end
	.xword	__captable_start, __captable_end, __text_end
	.xword	__relro_start, __relro_end
