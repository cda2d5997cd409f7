// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who holds a role: a thread group, in one address space. The role ends when
 * either does, whoever still has /dev/capio open. As a rule the address space
 * goes first, at exit, a crash or exec. But CLONE_VM lets it outlive the group.
 */
#include <linux/mmu_notifier.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "binding.h"

struct capio_process {
	struct mmu_notifier notifier;
	struct pid *tgid;
	struct wait_queue_entry exit_watch;
	struct list_head link; /* empty once the record has been dropped */
};

static LIST_HEAD(processes);

static void end_process(struct capio_process *process)
{
	struct capio_owner *owner;

	while ((owner = capio_first_owner(&capio_slicer, process)))
		capio_detach(owner);
	capio_for_each_service(service)
		if (service->end)
			service->end(process);
	capio_process_put(process);
}

static void address_space_ended(struct mmu_notifier *notifier,
				struct mm_struct *mm)
{
	struct capio_process *process =
		container_of(notifier, struct capio_process, notifier);

	guard(mutex)(&capio_mutex);
	if (!list_empty(&process->link))
		end_process(process);
}

static bool has_left_address_space(const struct capio_process *process)
{
	struct task_struct *leader;
	struct mm_struct *mm;

	guard(rcu)();
	leader = pid_task(process->tgid, PIDTYPE_TGID);
	if (!leader || !atomic_read(&leader->signal->live))
		return true;
	/* A leader that exits before its threads has no address space. */
	mm = READ_ONCE(leader->mm);
	return mm && mm != process->notifier.mm;
}

static void end_departed(void)
{
	struct capio_process *process, *next;

	list_for_each_entry_safe(process, next, &processes, link)
		if (has_left_address_space(process))
			end_process(process);
}

static void sweep(struct work_struct *work)
{
	guard(mutex)(&capio_mutex);
	end_departed();
}

static DECLARE_WORK(sweep_work, sweep);

/* Runs under a spinlock. */
static int on_exit(struct wait_queue_entry *entry, unsigned int mode, int flags,
		   void *key)
{
	schedule_work(&sweep_work);
	return 0;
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
	struct capio_process *process;
	int err;

	/* An attach must not find a role busy because the sweep is late. */
	end_departed();
	process = capio_process_find();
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
	init_waitqueue_func_entry(&process->exit_watch, on_exit);
	add_wait_queue(&process->tgid->wait_pidfd, &process->exit_watch);
	list_add(&process->link, &processes);
	return process;
}

void capio_process_put(struct capio_process *process)
{
	if (capio_first_owner(&capio_slicer, process))
		return;
	capio_for_each_service(service)
		if (service->holds && service->holds(process))
			return;
	list_del_init(&process->link);
	remove_wait_queue(&process->tgid->wait_pidfd, &process->exit_watch);
	mmu_notifier_put(&process->notifier);
}

pid_t capio_process_pid(const struct capio_process *process)
{
	return pid_vnr(process->tgid);
}
