// SPDX-License-Identifier: GPL-2.0-only
/* Threads, and the words by which they wait for each other. */
#include <linux/mutex.h>
#include <linux/futex.h>
#include <linux/sched/task.h>

#include "internal.h"

#define READ_WRITE (MORELLO_PERM_LOAD | MORELLO_PERM_STORE)

struct purecap_robust_list_head {
	purecap_ptr_t next;
	long futex_offset;
	purecap_ptr_t pending;
};

/* The bare address of the word at @offset from @cap, or NULL if it is denied. */
static u32 __user *checked_word(const struct morello_cap *cap, long offset,
				u32 perms)
{
	unsigned long address = morello_address(cap) + offset;

	if (!purecap_allows(cap, address, sizeof(u32), perms))
		return NULL;
	return (u32 __user *)address;
}

static void allow_word(const void __user *word)
{
	purecap_allow_bare((unsigned long)word, sizeof(u32), READ_WRITE);
}

static u32 __user *word_argument(int n, u32 perms)
{
	struct morello_cap cap;

	purecap_argument(&cap, n);
	return checked_word(&cap, 0, perms);
}

static bool allow_argument(int n, u32 perms)
{
	u32 __user *word = word_argument(n, perms);

	if (word)
		allow_word(word);
	return word;
}

/* What an operation does with its two words, and whether it has a timeout. */
static const struct {
	u32 first, second;
	bool timeout;
} operations[] = {
	[FUTEX_WAIT] = { MORELLO_PERM_LOAD, 0, true },
	[FUTEX_WAIT_BITSET] = { MORELLO_PERM_LOAD, 0, true },
	[FUTEX_WAKE] = { MORELLO_PERM_LOAD },
	[FUTEX_WAKE_BITSET] = { MORELLO_PERM_LOAD },
	[FUTEX_REQUEUE] = { MORELLO_PERM_LOAD, MORELLO_PERM_LOAD },
	[FUTEX_CMP_REQUEUE] = { MORELLO_PERM_LOAD, MORELLO_PERM_LOAD },
	[FUTEX_WAKE_OP] = { MORELLO_PERM_LOAD, READ_WRITE },
	[FUTEX_LOCK_PI] = { READ_WRITE, 0, true },
	[FUTEX_LOCK_PI2] = { READ_WRITE, 0, true },
	[FUTEX_TRYLOCK_PI] = { READ_WRITE },
	[FUTEX_UNLOCK_PI] = { READ_WRITE },
	[FUTEX_WAIT_REQUEUE_PI] = { MORELLO_PERM_LOAD, READ_WRITE, true },
	[FUTEX_CMP_REQUEUE_PI] = { MORELLO_PERM_LOAD, READ_WRITE },
};

long purecap_sys_futex(struct pt_regs *args)
{
	u32 command = (u32)args->regs[1] & FUTEX_CMD_MASK;
	struct morello_cap timeout;

	if (command >= ARRAY_SIZE(operations) || !operations[command].first)
		return -ENOSYS;
	if (!allow_argument(0, operations[command].first) ||
	    (operations[command].second &&
	     !allow_argument(4, operations[command].second)))
		return -EFAULT;

	if (operations[command].timeout) {
		purecap_argument(&timeout, 3);
		args->regs[3] = (u64)purecap_pointer(&timeout);
	}
	return purecap_native(args);
}

/* It cannot fail, so a bad pointer is no pointer. */
long purecap_sys_set_tid_address(struct pt_regs *args)
{
	args->regs[0] = (u64)word_argument(0, MORELLO_PERM_STORE);
	return purecap_native(args);
}

/* morello_copy_thread() gives the child its stack and its thread pointer. */
long purecap_sys_clone(struct pt_regs *args)
{
	u64 flags = args->regs[0];

	if (flags & (CLONE_PARENT_SETTID | CLONE_PIDFD) &&
	    !word_argument(2, MORELLO_PERM_STORE))
		return -EFAULT;
	/* A bare address, which the child inherits the right to use. */
	if (flags & (CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID) &&
	    args->regs[4] && !allow_argument(4, MORELLO_PERM_STORE))
		return -EFAULT;
	return purecap_native(args);
}

long purecap_sys_set_robust_list(struct pt_regs *args)
{
	if (args->regs[1] != sizeof(struct purecap_robust_list_head))
		return -EINVAL;

	purecap_argument(&task_morello_state(current)->robust_list, 0);
	current->robust_list = purecap_user_arg(args, 0);
	return 0;
}

static void current_robust_list(struct morello_cap *head)
{
	morello_merge(head, &task_morello_state(current)->robust_list,
		      (u64)current->robust_list);
}

long purecap_sys_get_robust_list(struct pt_regs *args)
{
	size_t __user *size = purecap_user_arg(args, 2);
	pid_t pid = args->regs[0];
	struct morello_cap head;

	if (pid && pid != task_pid_vnr(current))
		return -EPERM;
	current_robust_list(&head);
	return purecap_put_cap(purecap_user_arg(args, 1), &head) ?:
		       put_user(sizeof(struct purecap_robust_list_head), size);
}

typedef int death_handler(u32 __user *futex, struct task_struct *task, bool pi,
			  bool pending);

/* Bit 0 of an entry's address marks a priority-inheriting futex. */
static int release(const struct morello_cap *entry, long offset, bool pending,
		   death_handler *handle_death)
{
	bool pi = morello_address(entry) & 1;
	u32 __user *futex = checked_word(entry, offset - pi, READ_WRITE);

	if (!futex)
		return -EFAULT;
	purecap_reset_pointers();
	allow_word(futex);
	return handle_death(futex, current, pi, pending);
}

static u64 entry_address(const struct morello_cap *entry)
{
	return morello_address(entry) & ~1UL;
}

static int get_next(struct morello_cap *next, const struct morello_cap *entry)
{
	purecap_reset_pointers();
	return purecap_get_cap(
		next, (void __user *)((u64)purecap_pointer(entry) & ~1UL));
}

static void release_robust_list(death_handler *handle_death)
{
	struct purecap_robust_list_head __user *head;
	struct morello_cap list, entry, next, pending;
	long offset;

	current_robust_list(&list);
	head = purecap_pointer(&list);
	if (purecap_get_cap(&entry, &head->next) ||
	    get_user(offset, &head->futex_offset) ||
	    purecap_get_cap(&pending, &head->pending))
		return;

	for (int left = ROBUST_LIST_LIMIT;
	     left && entry_address(&entry) != morello_address(&list); left--) {
		/* First, since the next owner may reuse the entry. */
		int err = get_next(&next, &entry);

		if (entry_address(&entry) != entry_address(&pending) &&
		    release(&entry, offset, false, handle_death))
			return;
		if (err)
			return;
		morello_copy(&entry, &next);
		cond_resched();
	}
	release(&pending, offset, true, handle_death);
}

void purecap_futex_exit(death_handler *handle_death)
{
	purecap_reset_pointers();
	if (current->robust_list)
		release_robust_list(handle_death);
	current->robust_list = NULL;

	purecap_reset_pointers();
	if (current->clear_child_tid)
		allow_word(current->clear_child_tid);
}
