/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
#ifndef _UAPI__ASM_MORELLO_CONTEXT_H
#define _UAPI__ASM_MORELLO_CONTEXT_H

#include <linux/types.h>

#include <asm/sigcontext.h>

#define MORELLO_MAGIC 0x4d524c4f /* "MRLO" */

/*
 * The capability registers in a signal frame, with their tags.
 *
 * The integers in struct sigcontext stay in charge. On return, a register
 * whose integer no longer equals the capability's address becomes that plain
 * integer; PCC is moved to pc as SCVALUE would move it.
 */
struct morello_context {
	struct _aarch64_ctx head;
	__u64 __reserved;
	__uint128_t cregs[31];
	__uint128_t csp;
	__uint128_t pcc;
	__uint128_t ddc;
	__uint128_t cid;
	__uint128_t rddc;
	__uint128_t rcsp;
	__uint128_t rctpidr;
};

#endif /* _UAPI__ASM_MORELLO_CONTEXT_H */
