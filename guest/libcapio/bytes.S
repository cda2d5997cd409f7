/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Copying, zeroing and summing packets, for both ABIs. The bytes pass through
 * vector registers, which hold no tags. Each loop takes 64 at a time, and then
 * a piece for each low bit of the size, so it touches nothing past the end.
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

/* Runs @step on X2 bytes, a piece at a time. */
.macro pieces step
	subs	x3, x2, #64
	b.lo	2f
1:	\step	64
	subs	x3, x3, #64
	b.hs	1b
2:	.irp	bit, 5, 4, 3, 2, 1, 0
	tbz	x2, #\bit, 3f
	\step	(1 << \bit)
3:
	.endr
.endm

/* Loads or stores @size bytes in V0 and up, and moves @pointer past them. */
.macro access several, one, pointer, size
	.if	\size == 64
	\several {v0.2d-v3.2d}, [\pointer], #64
	.elseif	\size == 32
	\several {v0.2d, v1.2d}, [\pointer], #32
	.elseif	\size == 16
	\one	q0, [\pointer], #16
	.elseif	\size == 8
	\one	d0, [\pointer], #8
	.elseif	\size == 4
	\one	s0, [\pointer], #4
	.elseif	\size == 2
	\one	h0, [\pointer], #2
	.else
	\one	b0, [\pointer], #1
	.endif
.endm

.macro copy_piece size
	access	ld1, ldr, FROM, \size
	access	st1, str, TO, \size
.endm

.macro zero_piece size
	access	st1, str, TO, \size
.endm

/* A load zeroes the rest of its register. */
.macro sum_piece size
	access	ld1, ldr, TO, \size
	uadalp	v4.2d, v0.4s
	.if	\size >= 32
	uadalp	v4.2d, v1.4s
	.endif
	.if	\size == 64
	uadalp	v4.2d, v2.4s
	uadalp	v4.2d, v3.4s
	.endif
.endm

.macro copy
	pieces	copy_piece
.endm

.macro zero
	.irp	vector, v0.2d, v1.2d, v2.2d, v3.2d
	movi	\vector, #0
	.endr
	pieces	zero_piece
.endm

/* A word plus its own rotation has the sum of its halves, carry and all, on top. */
.macro sum
	movi	v4.2d, #0
	pieces	sum_piece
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
