/* SPDX-License-Identifier: BSD-2-Clause */
/* __unmapself(base, size) unmaps the thread's own stack, and ends the thread. */
#include <bits/syscall.h>
#include "asm.h"

	.text
	.hidden	__unmapself
function __unmapself
	mov	x8, #SYS_munmap
	svc	#0
	mov	x8, #SYS_exit
	svc	#0
end __unmapself
