/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * __syscall_cp_asm(&cancel, number, six arguments) is a cancellation point.
 * SIGCANCEL's handler sends a thread in [__cp_begin, __cp_end) to __cp_cancel.
 */
#include "asm.h"

	.text
	.global	__cp_begin, __cp_end, __cp_cancel
	.hidden	__cp_begin, __cp_end, __cp_cancel, __syscall_cp_asm
function __syscall_cp_asm
__cp_begin:
	ldr	w8, [c0]
	cbnz	w8, 1f
	mov	x8, x1
	mov	c0, c2
	mov	c1, c3
	mov	c2, c4
	mov	c3, c5
	mov	c4, c6
	mov	c5, c7
	svc	#0
__cp_end:
	ret
__cp_cancel:
1:	b	__cancel
end __syscall_cp_asm
