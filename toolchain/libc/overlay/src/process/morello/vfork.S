/* SPDX-License-Identifier: BSD-2-Clause */
/* In assembly, since the child may overwrite anything kept on the stack. */
#include <bits/syscall.h>
#include "asm.h"

#define SIGCHLD		17
#define CLONE_VM	0x100
#define CLONE_VFORK	0x4000

	.text
function vfork
	mov	x0, #(CLONE_VM | CLONE_VFORK | SIGCHLD)
	mov	x1, #0
	mov	x8, #SYS_clone
	svc	#0
	b	__syscall_ret
end vfork
