/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Copying, zeroing and summing packets, for both ABIs. The bytes pass through
 * vector registers, which hold no tags, and nothing past the end is touched.
 *
 * C64 encodes an access through a capability as A64 encodes one through an
 * integer, so the same loop serves both. Hybrid code enters C64 to run it on a
 * slice, since A64 can move only 16 bytes at a time through a capability.
 */
#include <capio/morello.h>

#ifdef __CHERI_PURE_CAPABILITY__
#define TO   c0
#define FROM c1
#else
#define TO   x0
#define FROM x1
#endif

/* Loads or stores @size bytes in V0 and up, and moves @pointer on by @by. */
.macro access several, one, pointer, size, by
	.if	\size == 64
	\several {v0.2d-v3.2d}, [\pointer], \by
	.elseif	\size == 32
	\several {v0.2d, v1.2d}, [\pointer], \by
	.elseif	\size == 16
	\one	q0, [\pointer], \by
	.elseif	\size == 8
	\one	d0, [\pointer], \by
	.elseif	\size == 4
	\one	s0, [\pointer], \by
	.elseif	\size == 2
	\one	h0, [\pointer], \by
	.else
	\one	b0, [\pointer], \by
	.endif
.endm

.macro copy_piece size, by
	access	ld1, ldr, FROM, \size, \by
	access	st1, str, TO, \size, \by
.endm

.macro zero_piece size, by
	access	st1, str, TO, \size, \by
.endm

/* A load zeroes the rest of its register. */
.macro sum_piece size, by
	access	ld1, ldr, TO, \size, \by
	uadalp	v4.2d, v0.4s
	.if	\size >= 32
	uadalp	v4.2d, v1.4s
	.endif
	.if	\size == 64
	uadalp	v4.2d, v2.4s
	uadalp	v4.2d, v3.4s
	.endif
.endm

/* Runs @piece on as many of X2 bytes as come in blocks of 64. */
.macro blocks piece
	subs	x3, x2, #256
	b.lo	2f
1:	.rept	4
	\piece	64, #64
	.endr
	subs	x3, x3, #256
	b.hs	1b
2:	tbz	x2, #7, 1f
	\piece	64, #64
	\piece	64, #64
1:	tbz	x2, #6, 1f
	\piece	64, #64
1:
.endm

/* Runs @piece on the others, once for each low bit of X2. */
.macro rest piece
	.irp	bit, 5, 4, 3, 2, 1, 0
	tbz	x2, #\bit, 1f
	\piece	(1 << \bit), #(1 << \bit)
1:
	.endr
.endm

/* Where it does no harm to handle a byte twice, one more block covers the rest. */
.macro overlapping piece
	cmp	x2, #64
	b.lo	8f
	and	x3, x2, #63
	\piece	64, x3
	blocks	\piece
	b	9f
8:	rest	\piece
9:
.endm

.macro copy
	overlapping copy_piece
.endm

.macro zero
	.irp	vector, v0.2d, v1.2d, v2.2d, v3.2d
	movi	\vector, #0
	.endr
	overlapping zero_piece
.endm

/* A word plus its own rotation has the sum of its halves, carry and all, on top. */
.macro sum
	movi	v4.2d, #0
	blocks	sum_piece
	rest	sum_piece
	addp	d4, v4.2d
	fmov	x0, d4
	ror	x1, x0, #32
	add	x0, x0, x1
	lsr	x0, x0, #32
	ror	w1, w0, #16
	add	w0, w0, w1
	lsr	w0, w0, #16
.endm

.macro function name
	.section .text.\name, "ax", %progbits
	.balign	4
	.globl	\name
	.type	\name, %function
\name:
	.cfi_startproc
.endm

.macro return name
	ret
	.cfi_endproc
	.size	\name, . - \name
.endm

function capio_copy_bytes
	copy
return capio_copy_bytes

function capio_zero_bytes
	mov	x2, x1
	zero
return capio_zero_bytes

function capio_checksum
	mov	x2, x1
	sum
return capio_checksum

/* The rest take slots. Each puts its capabilities in C0 and C1, and its size in X2. */
#ifdef __CHERI_PURE_CAPABILITY__
#define SLOT(d, slot, offset) ldr c##d, [c##slot]; add c##d, c##d, x##offset
#define MEMORY(d, pointer)    mov c##d, c##pointer
#define IN_C64(loop)	      loop
#else
/* ADD, and CVTD, which derives from DDC */
#define SLOT(d, slot, offset) MORELLO_LDR(c##d, x##slot, 0); MORELLO_INSN3(0xc2a06000, c##d, c##d, x##offset)
#define MEMORY(d, pointer)    MORELLO_INSN2(0xc2c59000, c##d, x##pointer)
#define IN_C64(loop)	      MORELLO_BX4; loop; MORELLO_BX4
#endif

function capio_copy_from
	MEMORY(0, 0)
	SLOT(1, 1, 2)
	mov	x2, x3
	IN_C64(copy)
return capio_copy_from

function capio_copy_to
	SLOT(0, 0, 1)
	MEMORY(1, 2)
	mov	x2, x3
	IN_C64(copy)
return capio_copy_to

function capio_cap_copy
	SLOT(0, 0, 1)
	SLOT(1, 2, 3)
	mov	x2, x4
	IN_C64(copy)
return capio_cap_copy

function capio_cap_zero
	SLOT(0, 0, 1)
	IN_C64(zero)
return capio_cap_zero

function capio_cap_checksum
	SLOT(0, 0, 1)
	IN_C64(sum)
return capio_cap_checksum

	.section .note.GNU-stack, "", %progbits
