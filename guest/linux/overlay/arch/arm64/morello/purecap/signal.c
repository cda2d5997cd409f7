// SPDX-License-Identifier: GPL-2.0-only
/*
 * Handlers, their stacks and their frames. A frame is written and read through
 * the capability of its stack, and the handler gets parts of that one.
 */
#include <linux/sched/signal.h>
#include <linux/signal.h>

#include <asm/system_misc.h>
#include <asm/ucontext.h>

#include "bounds.h"
#include "internal.h"

struct purecap_sigaction {
	purecap_ptr_t handler;
	unsigned long flags;
	purecap_ptr_t restorer;
	sigset_t mask;
};

struct purecap_stack {
	purecap_ptr_t sp;
	int flags;
	size_t size;
};

struct purecap_frame {
	siginfo_t info;
	struct purecap_ucontext {
		unsigned long flags;
		purecap_ptr_t link;
		struct purecap_stack stack;
		sigset_t sigmask;
		u8 unused[1024 / 8 - sizeof(sigset_t)];
		struct sigcontext mcontext;
	} uc;
};

/* How far it starts below Linux's frame, with which it shares the mcontext. */
#define FRAME_GROWTH                                   \
	(offsetof(struct purecap_ucontext, mcontext) - \
	 offsetof(struct ucontext, uc_mcontext))

static bool is_function(__sighandler_t handler)
{
	return handler != SIG_DFL && handler != SIG_IGN;
}

static bool is_callable(const struct morello_cap *code)
{
	return morello_tag(code) &&
	       morello_type(code) <= MORELLO_OTYPE_SENTRY &&
	       morello_perms(code) & MORELLO_PERM_EXECUTE;
}

static int get_action(struct k_sigaction *action,
		      const struct purecap_sigaction __user *user)
{
	struct morello_cap handler, restorer;

	if (purecap_get_cap(&handler, &user->handler) ||
	    get_user(action->sa.sa_flags, &user->flags) ||
	    purecap_get_cap(&restorer, &user->restorer) ||
	    copy_from_user(&action->sa.sa_mask, &user->mask, sizeof(sigset_t)))
		return -EFAULT;

	action->sa.sa_handler = (__sighandler_t)morello_address(&handler);
	action->sa.sa_restorer = (__sigrestore_t)morello_address(&restorer);
	if (!is_function(action->sa.sa_handler))
		return 0;
	if (!(action->sa.sa_flags & SA_RESTORER))
		return -EINVAL;
	if (!is_callable(&handler) || !is_callable(&restorer))
		return -EFAULT;

	/* Only here, as the kernel resets to the others, and exec keeps them. */
	purecap_save(&action->ka_handler_cap, &handler);
	purecap_save(&action->ka_restorer_cap, &restorer);
	return 0;
}

static void restore_code(struct morello_cap *handler,
			 struct morello_cap *restorer,
			 const struct k_sigaction *action)
{
	static const struct k_sigaction none;
	const struct k_sigaction *saved =
		is_function(action->sa.sa_handler) ? action : &none;

	purecap_restore(handler, &saved->ka_handler_cap,
			(u64)action->sa.sa_handler);
	purecap_restore(restorer, &saved->ka_restorer_cap,
			(u64)action->sa.sa_restorer);
}

static int put_action(struct purecap_sigaction __user *user,
		      const struct k_sigaction *action)
{
	struct morello_cap handler, restorer;

	restore_code(&handler, &restorer, action);
	if (purecap_put_cap(&user->handler, &handler) ||
	    put_user(action->sa.sa_flags, &user->flags) ||
	    purecap_put_cap(&user->restorer, &restorer) ||
	    copy_to_user(&user->mask, &action->sa.sa_mask, sizeof(sigset_t)))
		return -EFAULT;
	return 0;
}

long purecap_sys_rt_sigaction(struct pt_regs *args)
{
	void __user *set = purecap_user_arg(args, 1);
	void __user *get = purecap_user_arg(args, 2);
	struct k_sigaction new = {}, old;
	int err;

	if (args->regs[3] != sizeof(sigset_t))
		return -EINVAL;
	err = set ? get_action(&new, set) : 0;
	if (!err)
		err = do_sigaction(args->regs[0], set ? &new : NULL, &old);
	return err ?: get ? put_action(get, &old) : 0;
}

static void current_altstack(struct morello_cap *sp)
{
	morello_merge(sp, &task_morello_state(current)->altstack,
		      current->sas_ss_sp);
}

static int put_stack(struct purecap_stack __user *user,
		     const struct morello_cap *sp, int flags, size_t size)
{
	if (purecap_put_cap(&user->sp, sp) || put_user(flags, &user->flags) ||
	    put_user(size, &user->size))
		return -EFAULT;
	return 0;
}

static int set_altstack(const struct purecap_stack __user *user)
{
	struct morello_cap sp;
	stack_t stack;
	int err;

	if (purecap_get_cap(&sp, &user->sp) ||
	    get_user(stack.ss_flags, &user->flags) ||
	    get_user(stack.ss_size, &user->size))
		return -EFAULT;
	stack.ss_sp = (void __user *)morello_address(&sp);

	if (stack.ss_flags & SS_DISABLE || !stack.ss_size)
		morello_clear(&sp);
	else if (!purecap_allows(&sp, morello_address(&sp), stack.ss_size,
				 MORELLO_PERM_STORE | MORELLO_PERM_STORE_CAP))
		return -EFAULT;

	err = do_sigaltstack(&stack, NULL, current_user_stack_pointer(),
			     MINSIGSTKSZ);
	if (!err)
		morello_copy(&task_morello_state(current)->altstack, &sp);
	return err;
}

long purecap_sys_sigaltstack(struct pt_regs *args)
{
	void __user *set = purecap_user_arg(args, 0);
	void __user *get = purecap_user_arg(args, 1);
	struct morello_cap old_sp;
	stack_t old;
	int err;

	current_altstack(&old_sp);
	do_sigaltstack(NULL, &old, current_user_stack_pointer(), MINSIGSTKSZ);
	err = set ? set_altstack(set) : 0;
	if (err || !get)
		return err;
	return put_stack(get, &old_sp, old.ss_flags, old.ss_size);
}

static void current_stack(struct morello_cap *sp, const struct pt_regs *regs)
{
	morello_merge(sp, &task_morello_state(current)->csp, regs->sp);
}

/* The stack that a handler is to run on, from the same choice as sigsp(). */
static void handler_stack(struct morello_cap *sp, struct ksignal *ksig,
			  const struct pt_regs *regs)
{
	unsigned long top = sigsp(regs->sp, ksig);

	if (top == regs->sp) {
		current_stack(sp, regs);
	} else {
		current_altstack(sp);
		morello_set_address(sp, sp, top);
	}
}

unsigned long purecap_signal_stack(struct ksignal *ksig, struct pt_regs *regs)
{
	struct morello_cap sp;

	handler_stack(&sp, ksig, regs);
	purecap_reset_pointers();
	return (unsigned long)purecap_pointer(&sp);
}

static struct purecap_frame __user *whole_frame(void __user *frame)
{
	return frame - FRAME_GROWTH;
}

static void pass_part(struct pt_regs *regs, int n, const struct morello_cap *sp,
		      const void __user *part, size_t size)
{
	struct morello_cap cap;

	derive_rounded(&cap, sp, purecap_address(part), size,
		       MORELLO_DATA_PERMS);
	purecap_set_register(regs, n, &cap);
}

int purecap_enter_handler(struct ksignal *ksig, const void *mask,
			  void __user *native, struct pt_regs *regs)
{
	struct purecap_frame __user *frame = whole_frame(native);
	struct morello_cap altstack, sp, handler, restorer, number;

	current_altstack(&altstack);
	if (clear_user(&frame->uc, offsetof(typeof(frame->uc), mcontext)) ||
	    put_stack(&frame->uc.stack, &altstack, current->sas_ss_flags,
		      current->sas_ss_size) ||
	    copy_to_user(&frame->uc.sigmask, mask, sizeof(sigset_t)) ||
	    purecap_put_siginfo(&frame->info, &ksig->info))
		return -EFAULT;

	handler_stack(&sp, ksig, regs);
	morello_set_address(&sp, &sp, purecap_address(frame));
	restore_code(&handler, &restorer, &ksig->ka);
	morello_set_bits(&number, ksig->sig, 0);

	purecap_set_register(regs, 0, &number);
	pass_part(regs, 1, &sp, &frame->info, sizeof(frame->info));
	pass_part(regs, 2, &sp, &frame->uc, sizeof(frame->uc));
	purecap_set_register(regs, 30, &restorer);
	purecap_enter(regs, &handler, &sp);
	return 0;
}

void __user *purecap_returning_frame(struct pt_regs *regs)
{
	struct morello_cap sp;

	current_stack(&sp, regs);
	return purecap_pointer(&sp) + FRAME_GROWTH;
}

void __user *purecap_frame_sigmask(void __user *native)
{
	return &whole_frame(native)->uc.sigmask;
}

/* As in Linux, a handler that is still on that stack cannot change it. */
int purecap_restore_altstack(void __user *native)
{
	return set_altstack(&whole_frame(native)->uc.stack) == -EFAULT ?
		       -EFAULT :
		       0;
}

bool purecap_bad_branch(unsigned long address, unsigned long esr)
{
	const struct morello_cap *pcc = &task_morello_state(current)->pcc;
	int code;

	if (!morello_tag(pcc))
		code = SEGV_CAPTAGERR;
	else if (morello_sealed(pcc))
		code = SEGV_CAPSEALEDERR;
	else if (!(morello_perms(pcc) & MORELLO_PERM_EXECUTE))
		code = SEGV_CAPPERMERR;
	else
		return false;
	arm64_notify_die("capability fault", current_pt_regs(), SIGSEGV, code,
			 address, esr);
	return true;
}
