/* SPDX-License-Identifier: BSD-2-Clause */
/* Both returns go through __sigsetjmp_tail(), which saves or restores the mask. */
#include "asm.h"

#define SPARE (17 * 16)

	.text
function sigsetjmp
function __sigsetjmp
	cbnz	w1, 1f
	b	setjmp

1:	stp	c19, c30, [c0, #SPARE]
	mov	c19, c0
	bl	setjmp
	mov	w1, w0
	mov	c0, c19
	ldp	c19, c30, [c0, #SPARE]
	b	__sigsetjmp_tail
end __sigsetjmp
end sigsetjmp
