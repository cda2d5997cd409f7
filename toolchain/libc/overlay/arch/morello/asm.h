/* SPDX-License-Identifier: BSD-2-Clause */
/* Macros for the files in assembly. */
/* clang-format off */

/* Call frame information, which the names of one function share. */
.set	.Lopen_frames, 0

.macro begin_frame
	.if .Lopen_frames == 0
	.cfi_startproc
	.endif
	.set	.Lopen_frames, .Lopen_frames + 1
.endm

.macro end_frame
	.set	.Lopen_frames, .Lopen_frames - 1
	.if .Lopen_frames == 0
	.cfi_endproc
	.endif
.endm

.macro function name
	.global	\name
	.type	\name, %function
\name:
	begin_frame
.endm

.macro end name
	end_frame
	.size	\name, . - \name
.endm

/* Leaves a thread that starts only its arguments, in C0 to C4, and CSP. */
.macro clear_registers
	.irp	n, 5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	mov	x\n, #0
	.endr
.endm
