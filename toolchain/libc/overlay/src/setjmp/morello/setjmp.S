/* SPDX-License-Identifier: BSD-2-Clause */
#include "asm.h"
#include "jmp_buf.h"

	.text
function setjmp
function _setjmp
function __setjmp
	callee_saved stp
	mov	c1, csp
	str	c1, [c0, #SAVED_CSP]
	mov	w0, #0
	ret
end __setjmp
end _setjmp
end setjmp
