/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * __clone_call(flags, stack, ptid, tls, ctid) is the system call. The child
 * pops a function and its argument, calls it, and exits with its result.
 */
#include <bits/syscall.h>
#include "asm.h"

	.text
	.hidden	__clone_call
function __clone_call
	mov	x8, #SYS_clone
	svc	#0
	cbz	x0, 1f
	ret

1:	.cfi_undefined c30
	clear_registers
	ldp	c1, c0, [csp], #32
	blr	c1
	mov	x8, #SYS_exit
	svc	#0
end __clone_call
