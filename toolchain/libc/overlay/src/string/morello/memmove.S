/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * memmove(to, from, n), which is memcpy too.
 *
 * If the two are equally far from a 16-byte boundary, whole granules go through
 * C registers and keep their tags. Otherwise they go through Q registers.
 * Offsets are in X registers wherever they could leave the bounds by much, so
 * that an overflow is reported as one, and not as a pointer with no tag.
 */
#include "asm.h"

/* Copy @size bytes between the cursors C1 and C3, and move both. */
.macro up load, store, size, registers:vararg
	\load	\registers, [c1], #\size
	\store	\registers, [c3], #\size
.endm

.macro down load, store, size, registers:vararg
	\load	\registers, [c1, #-\size]!
	\store	\registers, [c3, #-\size]!
.endm

/* Copy the low four bits of X4 bytes. */
.macro part way
	tbz	x4, #3, 1f
	\way	ldr, str, 8, x5
1:	tbz	x4, #2, 1f
	\way	ldr, str, 4, w5
1:	tbz	x4, #1, 1f
	\way	ldrh, strh, 2, w5
1:	tbz	x4, #0, 1f
	\way	ldrb, strb, 1, w5
1:
.endm

/* Copy X2 bytes through the registers @a and @b, and return. */
.macro rest way, a, b
	subs	x2, x2, #128
	b.lo	2f
1:	.rept	4
	\way	ldp, stp, 32, \a, \b
	.endr
	subs	x2, x2, #128
	b.hs	1b
2:	tbz	x2, #6, 1f
	\way	ldp, stp, 32, \a, \b
	\way	ldp, stp, 32, \a, \b
1:	tbz	x2, #5, 1f
	\way	ldp, stp, 32, \a, \b
1:	tbz	x2, #4, 1f
	\way	ldr, str, 16, \a
1:	ands	x4, x2, #15
	b.eq	3f
	part	\way
3:	ret
.endm

/* Copy X2 bytes, which is at least 16. @to_boundary sets X4 to the odd bytes. */
.macro copy way, to_boundary:vararg
	cbnz	x6, 5f
	\to_boundary
	ands	x4, x4, #15
	b.eq	4f
	sub	x2, x2, x4
	part	\way
4:	rest	\way, c4, c5
5:	rest	\way, q0, q1
.endm

/* Copy the first and the last @size of X2 bytes, which is all, and return. */
.macro ends size, a, b
	sub	x2, x2, #\size
	ldr	\a, [c1]
	ldr	\b, [c1, x2]
	str	\a, [c0]
	str	\b, [c0, x2]
	ret
.endm

	.text
	.weak	memmove, memcpy	/* a program may replace just one */
	.type	memmove, %function
	.type	memcpy, %function
memmove:
memcpy:
	begin_frame
	cmp	x2, #16
	b.lo	.Lshort
	sub	x5, x0, x1
	ands	x6, x5, #15
	ccmp	x2, #31, #2, ne	/* "higher" if tags can be kept */
	b.ls	.Lmedium
	cmp	x5, x2
	b.lo	.Ldown
	mov	c3, c0
	copy	up, neg x4, x0

.Ldown:
	/* Let the last bytes fault here if they are out of bounds. */
	sub	x4, x2, #1
	ldrb	w5, [c1, x4]
	add	c1, c1, x2
	add	c3, c0, x2
	copy	down, mov x4, x1

.Lmedium:
	ends	16, q0, q1
.Lshort:
	tbz	x2, #3, 1f
	ends	8, x4, x5
1:	tbz	x2, #2, 1f
	ends	4, w4, w5
1:	cbz	x2, 1f
	lsr	x3, x2, #1
	sub	x2, x2, #1
	ldrb	w4, [c1]
	ldrb	w5, [c1, x3]
	ldrb	w6, [c1, x2]
	strb	w4, [c0]
	strb	w5, [c0, x3]
	strb	w6, [c0, x2]
1:	ret
	.size	memcpy, . - memcpy
end memmove
