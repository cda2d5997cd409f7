// SPDX-License-Identifier: BSD-2-Clause
/*
 * Stands between the kernel and the program's signal handlers.
 *
 * A handler may write to a socket, exit or jump away, so it must not run while
 * its thread is in the layer. Blocking signals there would cost two system
 * calls for each of ours. Instead we block and resend one that does come.
 */
#include "signals.h"
#include "exit.h"
#include "files.h"
#include "wrap.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BIT(signal) (UINT64_C(1) << ((signal) - 1))

/* These cannot wait: the instruction would only fault again. */
#define FAULTS                                                    \
	(BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGILL) | BIT(SIGFPE) | \
	 BIT(SIGTRAP) | BIT(SIGSYS))
#define HARMLESS_BY_DEFAULT                                          \
	(BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH) | \
	 BIT(SIGTSTP) | BIT(SIGTTIN) | BIT(SIGTTOU))
#define UNCATCHABLE (BIT(SIGKILL) | BIT(SIGSTOP))

extern typeof(sigaction) REAL(sigaction), __wrap_sigaction;

__thread struct signal_state signal_state;

/* What the program asked for, where the kernel has on_signal() instead. */
static struct sigaction actions[NSIG];
static bool catching_fatal;

static const struct sigaction default_action = { .sa_handler = SIG_DFL };

static void change_mask(int how, uint64_t signals)
{
	REAL(syscall)(SYS_rt_sigprocmask, how, &signals, NULL, sizeof(signals));
}

void deliver_deferred_signals(void)
{
	change_mask(SIG_UNBLOCK, atomic_exchange(&signal_state.deferred, 0));
}

bool deferred_signals_restart(void)
{
	for (int signal = 1; signal < NSIG; signal++)
		if (signal_state.deferred & BIT(signal) &&
		    !(actions[signal].sa_flags & SA_RESTART))
			return false;
	return true;
}

static void defer(int signal, siginfo_t *info, ucontext_t *interrupted)
{
	int error = errno;

	change_mask(SIG_BLOCK, BIT(signal)); /* for SA_NODEFER */
	sigaddset(&interrupted->uc_sigmask, signal);
	REAL(syscall)(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, info);
	signal_state.deferred |= BIT(signal);
	interrupt_wait();
	errno = error;
}

static void die(int signal)
{
	drain_for_exit();
	REAL(sigaction)(signal, &default_action, NULL);
	change_mask(SIG_UNBLOCK, BIT(signal));
	raise(signal);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	struct sigaction action = actions[signal];
	/* Those that wait go first: a handler's return would block them again. */
	bool must_wait = signal_state.in_layer || signal_is_deferred();
	/* abort() goes on if its signal returns. */
	bool aborts = signal == SIGABRT && info->si_code == SI_TKILL;

	if (must_wait && !aborts) {
		defer(signal, info, context);
	} else if (action.sa_handler == SIG_DFL) {
		die(signal);
	} else {
		if (action.sa_flags & SA_RESETHAND)
			__wrap_sigaction(signal, &default_action, NULL);
		action.sa_sigaction(signal, info, context);
	}
}

static bool is_ours_to_handle(int signal, const struct sigaction *action)
{
	if (BIT(signal) & (FAULTS | UNCATCHABLE) || is_child())
		return false;
	if (action->sa_handler == SIG_DFL)
		return catching_fatal && !(BIT(signal) & HARMLESS_BY_DEFAULT);
	return action->sa_handler != SIG_IGN;
}

WRAP(int, sigaction, int signal, const struct sigaction *action,
     struct sigaction *old)
{
	struct sigaction before, ours;

	if (signal < 1 || signal >= NSIG)
		return to_libc(-EINVAL);
	before = actions[signal];
	if (action && is_ours_to_handle(signal, action)) {
		ours = actions[signal] = *action;
		ours.sa_sigaction = on_signal;
		ours.sa_flags = (ours.sa_flags | SA_SIGINFO) & ~SA_RESETHAND;
		action = &ours;
	}
	if (REAL(sigaction)(signal, action, old))
		return -1;
	if (old && old->sa_sigaction == on_signal)
		*old = before;
	return 0;
}

void catch_fatal_signals(void)
{
	struct sigaction action;

	catching_fatal = true;
	for (int signal = 1; signal < NSIG; signal++)
		if (!REAL(sigaction)(signal, NULL, &action) &&
		    action.sa_handler == SIG_DFL)
			__wrap_sigaction(signal, &action, NULL);
}
