/* SPDX-License-Identifier: BSD-2-Clause */
/* memset(to, c, n). Stores overlap, so that no size needs a loop over bytes. */
#include "asm.h"

/* Set the first and the last @size of X2 bytes, which is all, and return. */
.macro ends size, register
	sub	x2, x2, #\size
	str	\register, [c0]
	str	\register, [c0, x2]
	ret
.endm

	.text
function memset
	dup	v0.16b, w1
	cmp	x2, #32
	b.hi	.Llong
	cmp	x2, #16
	b.lo	1f
	ends	16, q0
1:	tbz	x2, #3, 1f
	ends	8, d0
1:	tbz	x2, #2, 1f
	ends	4, s0
1:	tbz	x2, #1, 1f
	ends	2, h0
1:	cbz	x2, 1f
	strb	w1, [c0]
1:	ret

.Llong:
	mov	c3, c0
	subs	x4, x2, #128
	b.lo	2f
1:	.rept	4
	stp	q0, q0, [c3], #32
	.endr
	subs	x4, x4, #128
	b.hs	1b
2:	tbz	x2, #6, 1f
	stp	q0, q0, [c3], #32
	stp	q0, q0, [c3], #32
1:	tbz	x2, #5, 1f
	stp	q0, q0, [c3]
1:	sub	x2, x2, #32
	add	c3, c0, x2
	stp	q0, q0, [c3]
	ret
end memset
