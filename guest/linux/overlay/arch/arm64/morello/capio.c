// SPDX-License-Identifier: GPL-2.0-only
/* See <linux/capio.h>. */
#include <linux/cache.h>
#include <linux/capio.h>
#include <linux/errno.h>
#include <linux/export.h>
#include <linux/init.h>
#include <linux/module.h>
#include <linux/printk.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/string.h>

struct capio_switches capio_off __ro_after_init;
static const char *switches __ro_after_init = "";
static bool locked_down;

static int __init set_switches(char *value)
{
	switches = value;
	capio_off = (struct capio_switches){
		.slices = parse_option_str(value, "slices"),
		.registers = parse_option_str(value, "registers"),
		.key = parse_option_str(value, "key"),
		.frame = parse_option_str(value, "frame"),
	};
	/* The slicer names each, but might never be loaded. */
	pr_crit("capio: booted with capio.off=%s. This guest is unsafe.\n",
		value);
	return 1;
}
__setup("capio.off=", set_switches);

const char *capio_boot_switches(void)
{
	return switches;
}
EXPORT_SYMBOL_GPL(capio_boot_switches);

void capio_lock_down(void)
{
	WRITE_ONCE(modules_disabled, 1);
	WRITE_ONCE(locked_down, true);
}
EXPORT_SYMBOL_GPL(capio_lock_down);

int capio_locked_down(void)
{
	return READ_ONCE(locked_down) ? -EPERM : 0;
}

bool capio_may_enter(struct task_struct *task)
{
	/* A pure-capability process could have a hybrid child act for it. */
	if (!capio_locked_down() && !test_tsk_thread_flag(task, TIF_PURECAP))
		return true;

	guard(rcu)();
	/* The parent of a task that has been released may be gone too. */
	for (; pid_alive(task) && task != &init_task;
	     task = rcu_dereference(task->real_parent))
		if (same_thread_group(task, current))
			return true;
	return false;
}
