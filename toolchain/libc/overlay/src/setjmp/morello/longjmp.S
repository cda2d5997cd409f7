/* SPDX-License-Identifier: BSD-2-Clause */
#include "asm.h"
#include "jmp_buf.h"

	.text
function longjmp
function _longjmp
	callee_saved ldp
	ldr	c2, [c0, #SAVED_CSP]
	mov	csp, c2
	cmp	w1, #0
	csinc	w0, w1, wzr, ne
	ret
end _longjmp
end longjmp
