/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a task's user capabilities are kept while it is in the kernel. */
#ifndef __ASM_MORELLO_STATE_H
#define __ASM_MORELLO_STATE_H

#define SYS_CCTLR_EL0 sys_reg(3, 3, 1, 2, 2)
#define CCTLR_PERMVCT (1 << 6) /* read CNTVCT without System */
#define CCTLR_SBL     (1 << 7) /* seal the link of a branch */

/* Offsets from the lowest address of the task's stack, past STACK_END_MAGIC. */
#define MORELLO_STATE_CREGS 16
#define MORELLO_STATE_CSP   (MORELLO_STATE_CREGS + 31 * 16)
#define MORELLO_STATE_PCC   (MORELLO_STATE_CSP + 16)

#ifndef __ASSEMBLY__

#include <linux/build_bug.h>
#include <linux/sched/task_stack.h>

#include <asm/morello.h>

/*
 * The rest of the kernel knows only the integers in struct pt_regs. On return
 * to EL0, a register gets its capability back if the integer still equals the
 * capability's address, and is the plain integer otherwise. So system call
 * results, ptrace and sigreturn can each destroy a capability, and none can
 * alter one.
 *
 * This lives at the far end of the kernel stack, which starts out zeroed. The
 * entry code finds it there without a spare register, and that page sees few
 * ordinary stores, which an emulator must slow down wherever there are tags.
 */
struct morello_state {
	/* Saved on every exception from EL0 */
	struct morello_cap cregs[31];
	struct morello_cap csp;
	struct morello_cap pcc;

	/* The kernel never uses these: they stay live until a context switch */
	struct morello_cap ddc;
	struct morello_cap cid;
	struct morello_cap rddc;
	struct morello_cap rcsp;
	struct morello_cap rctpidr;
	struct morello_cap ctpidr;

	/* Of a pure-capability process: they go with task_struct's integers */
	struct morello_cap altstack;
	struct morello_cap robust_list;
};

static_assert(MORELLO_STATE_CREGS + offsetof(struct morello_state, csp) ==
	      MORELLO_STATE_CSP);
static_assert(MORELLO_STATE_CREGS + offsetof(struct morello_state, pcc) ==
	      MORELLO_STATE_PCC);

static inline struct morello_state *task_morello_state(struct task_struct *task)
{
	return task_stack_page(task) + MORELLO_STATE_CREGS;
}

/* 128 bits with no tag. */
static inline void morello_set_bits(struct morello_cap *cap, u64 low, u64 high)
{
	WRITE_ONCE(cap->bits[0], low);
	WRITE_ONCE(cap->bits[1], high);
}

/* @saved if @value is still its address, and otherwise that plain integer. */
static inline void morello_merge(struct morello_cap *cap,
				 const struct morello_cap *saved, u64 value)
{
	if (saved->bits[0] == value)
		morello_copy(cap, saved);
	else
		morello_set_bits(cap, value, 0);
}

/* Whether BL and BLR at EL0 seal the link, from now on and on this CPU. */
void morello_seal_links(bool seal);

/* Make the general registers of the current task plain integers. */
void morello_clear_user_regs(void);

/* Give it the PCC and DDC that its program began with. */
void morello_reset_user_roots(void);

#endif /* !__ASSEMBLY__ */
#endif /* __ASM_MORELLO_STATE_H */
