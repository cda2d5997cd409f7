/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A task's capability state, and the hooks that look after it.
 *
 * Nearly every file includes this one, so it stays clear of the instruction
 * header: each __uint128_t here is really a struct morello_cap.
 */
#ifndef __ASM_MORELLO_STATE_H
#define __ASM_MORELLO_STATE_H

#ifndef __ASSEMBLY__

#include <linux/types.h>

struct pt_regs;
struct task_struct;

/*
 * Saved on every exception, next to the integers in struct pt_regs.
 *
 * The rest of the kernel knows only the integers. On return, a register gets
 * its capability back if the integer still equals the capability's address,
 * and is the plain integer otherwise. So system call results, ptrace and
 * sigreturn can each destroy a capability, and none can alter one.
 */
struct morello_regs {
	__uint128_t cregs[31];
	__uint128_t csp;
	__uint128_t pcc;
};

/* EL0 registers that the kernel never uses: live until the task is switched. */
struct morello_thread {
	__uint128_t ddc;
	__uint128_t cid;
	__uint128_t rddc;
	__uint128_t rcsp;
	__uint128_t rctpidr;
	__uint128_t ctpidr;
};

#ifdef CONFIG_ARM64_MORELLO

#define morello_slot(storage) ((struct morello_cap *)&(storage))

void morello_reset_user_roots(struct pt_regs *regs);
void morello_start_thread(struct pt_regs *regs);
void morello_copy_thread(struct task_struct *child);
void morello_thread_save(struct task_struct *task);
void morello_thread_restore(struct task_struct *task);

#else

static inline void morello_start_thread(struct pt_regs *regs)
{
}

static inline void morello_copy_thread(struct task_struct *child)
{
}

static inline void morello_thread_save(struct task_struct *task)
{
}

static inline void morello_thread_restore(struct task_struct *task)
{
}

#endif /* CONFIG_ARM64_MORELLO */

/* Their callers test IS_ENABLED(CONFIG_ARM64_MORELLO). */
struct morello_context;

int morello_preserve_context(struct morello_context __user *ctx,
			     struct pt_regs *regs);
int morello_restore_context(struct morello_context __user *ctx, u32 size,
			    struct pt_regs *regs);
void morello_enter_handler(struct pt_regs *regs);
void morello_copy_page(void *to, const void *from);

#endif /* !__ASSEMBLY__ */
#endif /* __ASM_MORELLO_STATE_H */
