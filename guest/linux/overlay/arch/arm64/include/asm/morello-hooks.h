/* SPDX-License-Identifier: GPL-2.0-only */
/* What the rest of arch/arm64 calls to look after capabilities. */
#ifndef __ASM_MORELLO_HOOKS_H
#define __ASM_MORELLO_HOOKS_H

#include <linux/types.h>

struct morello_context;
struct pt_regs;
struct task_struct;

#ifdef CONFIG_ARM64_MORELLO

void morello_start_thread(void);
void morello_copy_thread(struct task_struct *child);
void morello_thread_save(struct task_struct *task);
void morello_thread_restore(struct task_struct *task);

#else

static inline void morello_start_thread(void)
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

/* The callers of these test IS_ENABLED(CONFIG_ARM64_MORELLO). */
int morello_preserve_context(struct morello_context __user *ctx,
			     struct pt_regs *regs);
int morello_restore_context(struct morello_context __user *ctx, u32 size);
void morello_enter_handler(struct pt_regs *regs);
void morello_copy_page(void *to, const void *from);

#endif /* __ASM_MORELLO_HOOKS_H */
