/* SPDX-License-Identifier: GPL-2.0-only */
/* What the slicer, which is a module, needs from the kernel against root. */
#ifndef _LINUX_CAPIO_H
#define _LINUX_CAPIO_H

#include <linux/types.h>

struct task_struct;

/*
 * Which of the defences in capio.off= are the kernel's own to drop, so that an
 * attack's control can succeed. The slicer checks the names and announces them.
 */
struct capio_switches {
	bool slices;	/* a window's pages hold tags */
	bool registers; /* exec leaves the kernel's DDC in registers */
	bool key;	/* a process's DDC can unseal */
	bool frame;	/* sigreturn tags what the frame describes */
};

#ifdef CONFIG_CAPIO

/* Read-only once the kernel has started. */
extern struct capio_switches capio_off;

/*
 * The value of the boot parameter capio.off=, or "". It is not a parameter of
 * the module, since whoever loads a module chooses those.
 */
const char *capio_boot_switches(void);

/*
 * From now until reboot no module is loaded, no process reaches a device or
 * physical memory except through a driver, and see capio_may_enter().
 */
void capio_lock_down(void);

/* Returns -EPERM after capio_lock_down(), and 0 before. */
int capio_locked_down(void);

/*
 * Whether the caller may trace @task, and reach its memory and its descriptors.
 * After capio_lock_down(), or if @task is pure-capability, it must be of that
 * process, or of an ancestor, which could have started any program in its place.
 * Linux's own checks apply too.
 */
bool capio_may_enter(struct task_struct *task);

#else

static const struct capio_switches capio_off;

static inline int capio_locked_down(void)
{
	return 0;
}

static inline bool capio_may_enter(struct task_struct *task)
{
	return true;
}

#endif

#endif /* _LINUX_CAPIO_H */
