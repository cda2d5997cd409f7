/* SPDX-License-Identifier: BSD-2-Clause */
#include "asm.h"

	.text
	.hidden	__set_thread_area
function __set_thread_area
	msr	ctpidr_el0, c0
	mov	w0, #0
	ret
end __set_thread_area
