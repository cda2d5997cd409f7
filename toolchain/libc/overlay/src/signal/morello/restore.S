/* SPDX-License-Identifier: BSD-2-Clause */
/* Where a signal handler returns to. */
#include <bits/syscall.h>
#include "asm.h"

/* From CSP: siginfo_t, then the ucontext_t's uc_mcontext.regs, sp and pc. */
#define SAVED(n) (128 + 200 + 8 * (n))
#define PC	 32

	.text
	.hidden	__restore, __restore_rt
	begin_frame
	.cfi_signal_frame
	.cfi_return_column PC
	.cfi_offset PC, SAVED(PC)
	.cfi_offset csp, SAVED(31)
	.cfi_offset c30, SAVED(30)
	/* These are only addresses. A debugger must not take one for a capability. */
	.irp	n, 19,20,21,22,23,24,25,26,27,28
	.cfi_undefined \n
	.endr
	/* DW_CFA_val_expression for C29: DW_OP_breg31 SAVED(29), DW_OP_deref */
	.cfi_escape 0x16, 29, 4, 0x8f, 0x80 | (SAVED(29) & 0x7f), SAVED(29) >> 7, 0x06
	nop	/* An unwinder looks just before a return address. */
function __restore
function __restore_rt
	mov	x8, #SYS_rt_sigreturn
	svc	#0
end __restore_rt
end __restore
	end_frame
