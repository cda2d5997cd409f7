/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A system call takes integer pointers and acts for the whole process, and a
 * signal handler starts with the process's own PCC and DDC. So code that has
 * only narrow capabilities is confined only if it cannot call the kernel.
 */
#ifndef __ASM_MORELLO_CONFINE_H
#define __ASM_MORELLO_CONFINE_H

#include <linux/bitops.h>
#include <linux/mm_types.h>
#include <linux/sched.h>

#include <asm/morello-state.h>

/* A bit of mm_context_t.flags, which fork() copies and exec() clears. */
#define MMCF_CONFINED_BIT 1
static_assert(BIT(MMCF_CONFINED_BIT) != MMCF_AARCH32);

/*
 * From now on, refuse every system call that is made in Restricted mode in the
 * caller's address space, or in a copy of it. Nothing undoes this.
 */
void morello_confine(void);

/* Whether the code that has just entered the kernel from EL0 is confined. */
static inline bool morello_caller_is_confined(void)
{
	return IS_ENABLED(CONFIG_ARM64_MORELLO) &&
	       test_bit(MMCF_CONFINED_BIT, &current->mm->context.flags) &&
	       !(morello_perms(&task_morello_state(current)->pcc) &
		 MORELLO_PERM_EXECUTIVE);
}

#endif /* __ASM_MORELLO_CONFINE_H */
