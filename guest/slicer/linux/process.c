// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who holds a role: a thread group, in one address space. The role ends with
 * that address space, since that is where its capabilities and windows are. So
 * exit, a crash and exec all end it, whoever still has /dev/capio open.
 */
#include <linux/mmu_notifier.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "binding.h"

struct capio_process {
	struct mmu_notifier notifier;
	struct pid *tgid;
	struct list_head link;
};

static LIST_HEAD(processes);

static void address_space_ended(struct mmu_notifier *notifier,
				struct mm_struct *mm)
{
	struct capio_process *process =
		container_of(notifier, struct capio_process, notifier);
	struct capio_owner *owner;

	guard(mutex)(&capio_mutex);
	while ((owner = capio_first_owner(&capio_slicer, process)))
		capio_detach(owner);
	capio_process_put(process);
}

static void free_process(struct mmu_notifier *notifier)
{
	struct capio_process *process =
		container_of(notifier, struct capio_process, notifier);

	put_pid(process->tgid);
	kfree(process);
}

static const struct mmu_notifier_ops notifier_ops = {
	.release = address_space_ended,
	.free_notifier = free_process,
};

struct capio_process *capio_process_find(void)
{
	struct capio_process *process;

	lockdep_assert_held(&capio_mutex);
	list_for_each_entry(process, &processes, link)
		if (process->notifier.mm == current->mm &&
		    process->tgid == task_tgid(current))
			return process;
	return NULL;
}

struct capio_process *capio_process_get(void)
{
	struct capio_process *process = capio_process_find();
	int err;

	if (process)
		return process;
	process = kzalloc(sizeof(*process), GFP_KERNEL);
	if (!process)
		return ERR_PTR(-ENOMEM);
	process->notifier.ops = &notifier_ops;
	err = mmu_notifier_register(&process->notifier, current->mm);
	if (err) {
		kfree(process);
		return ERR_PTR(err);
	}
	process->tgid = get_pid(task_tgid(current));
	list_add(&process->link, &processes);
	return process;
}

void capio_process_put(struct capio_process *process)
{
	if (capio_first_owner(&capio_slicer, process))
		return;
	list_del(&process->link);
	mmu_notifier_put(&process->notifier);
}

pid_t capio_process_pid(const struct capio_process *process)
{
	return pid_vnr(process->tgid);
}
