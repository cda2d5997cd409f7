/* SPDX-License-Identifier: BSD-2-Clause */
/* Where a signal handler returns to. */
#include <bits/syscall.h>
#include "asm.h"

	.text
	.hidden	__restore, __restore_rt
function __restore
function __restore_rt
	mov	x8, #SYS_rt_sigreturn
	svc	#0
end __restore_rt
end __restore
