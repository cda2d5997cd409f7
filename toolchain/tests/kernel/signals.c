// SPDX-License-Identifier: BSD-2-Clause
/* Handlers, their stacks, and what they are given. */
#include <setjmp.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

#include "support.h"

struct action {
	void *handler;
	unsigned long flags;
	void *restorer;
	uint64_t mask;
};

static _Alignas(16) char alternate[16384];
static void *handler_stack;
static siginfo_t seen;
static stack_t seen_stack;
static sigset_t seen_mask;
static sigjmp_buf escape;

static void note(int number, siginfo_t *info, void *context)
{
	ucontext_t *uc = context;

	__asm__ volatile("mov %0, csp" : "=r"(handler_stack));
	CHECK_EQUAL(number, info->si_signo);
	CHECK_EQUAL(cheri_length_get(info), sizeof(*info));
	CHECK_EQUAL(cheri_length_get(uc), sizeof(*uc));
	CHECK(!uc->uc_link && !cheri_tag_get(cheri_ddc_get()));
	seen = *info;
	seen_stack = uc->uc_stack;
	seen_mask = uc->uc_sigmask;
	sigaddset(&uc->uc_sigmask, SIGURG);
	if (number == SIGSEGV)
		siglongjmp(escape, 1);
}

static void handle(int number, int flags)
{
	struct sigaction action = { .sa_sigaction = note,
				    .sa_flags = SA_SIGINFO | flags };

	CHECK(!sigaction(number, &action, 0));
}

static void actions(void)
{
	struct action good, bad;

	handle(SIGUSR1, SA_RESETHAND);
	CHECK_NEEDS(&good, 56, STORE_CAP, SVC(rt_sigaction, SIGUSR1, 0, p, 8));
	CHECK_SAME(good.handler, (void *)note);
	CHECK_NEEDS(&good, 56, LOAD_CAP, SVC(rt_sigaction, SIGUSR1, p, 0, 8));

	bad = good, bad.handler = untagged(good.handler);
	CHECK_EFAULT(SVC(rt_sigaction, SIGUSR1, &bad, 0, 8));
	bad = good, bad.handler = alternate;
	CHECK_EFAULT(SVC(rt_sigaction, SIGUSR1, &bad, 0, 8));
	bad = good, bad.restorer = untagged(good.restorer);
	CHECK_EFAULT(SVC(rt_sigaction, SIGUSR1, &bad, 0, 8));
	bad = good, bad.flags = 0;
	CHECK_EQUAL(SVC(rt_sigaction, SIGUSR1, &bad, 0, 8), -EINVAL);

	raise(SIGUSR1);
	CHECK_EQUAL(seen.si_pid, getpid());
	CHECK_EQUAL(seen.si_uid, getuid());
	CHECK_EQUAL(SVC(rt_sigaction, SIGUSR1, 0, &good, 8), 0);
	CHECK(!good.handler && !cheri_tag_get(good.handler));
}

static void masks(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGWINCH);
	sigprocmask(SIG_SETMASK, &set, 0);
	handle(SIGUSR1, 0);
	kill(getpid(), SIGUSR1);
	CHECK(sigismember(&seen_mask, SIGWINCH) &&
	      !sigismember(&seen_mask, SIGURG));
	sigprocmask(SIG_SETMASK, 0, &set);
	CHECK(sigismember(&set, SIGWINCH) && sigismember(&set, SIGURG));
}

static int recurse(volatile char *above)
{
	volatile char here[1000];

	here[0] = above ? above[0] : 0;
	return OPAQUE(1) ? recurse(here) + here[0] : 0;
}

static void stacks(void)
{
	stack_t stack = { .ss_size = sizeof(alternate) - 8 }, old;

	CHECK_NEEDS(alternate, stack.ss_size, STORE,
		    (stack.ss_sp = p, SVC(sigaltstack, &stack)));
	stack.ss_flags = SS_AUTODISARM;
	CHECK_EQUAL(SVC(sigaltstack, &stack), 0);
	handle(SIGUSR1, SA_ONSTACK);
	for (int i = 0; i < 2; i++) {
		raise(SIGUSR1);
		CHECK_SAME(cheri_offset_set(handler_stack, 0), stack.ss_sp);
		CHECK_SAME(seen_stack.ss_sp, stack.ss_sp);
		CHECK_EQUAL(SVC(sigaltstack, 0, &old), 0);
		CHECK_SAME(old.ss_sp, stack.ss_sp);
		CHECK_EQUAL(old.ss_size, stack.ss_size);
	}

	handle(SIGSEGV, SA_ONSTACK);
	if (!sigsetjmp(escape, 1))
		recurse(0);
	CHECK_EQUAL(seen.si_code, SEGV_CAPBOUNDSERR);
}

static void faults(void)
{
	static char object[8];
	volatile char *pointers[] = { untagged(object), sealed(object),
				      narrow(object, 0),
				      without(object, STORE) };

	handle(SIGSEGV, 0);
	for (volatile int i = 0; i < 4; i++) {
		if (!sigsetjmp(escape, 1))
			*pointers[i] = 1;
		CHECK_EQUAL(seen.si_code, SEGV_CAPTAGERR + i);
		CHECK(seen.si_addr == object && !cheri_tag_get(seen.si_addr));
	}
}

/* The processor reports their alignment first. */
static void branches(void)
{
	char *code = without(cheri_pcc_get(), EXECUTE);

	CHECK_FAULT(TAG, OPAQUE((void (*)(void))(uintptr_t)cheri_address_get(
				 code + 2))());
	CHECK_FAULT(PERMISSION, OPAQUE((void (*)(void))(code + 2))());
}

static void children(void)
{
	siginfo_t info;
	pid_t child;

	handle(SIGCHLD, SA_RESTART);
	if (!(child = fork()))
		_exit(42);
	CHECK_NEEDS(&info, sizeof(info), STORE,
		    SVC(waitid, P_PID, child, p, WEXITED));
	CHECK(info.si_pid == child && info.si_code == CLD_EXITED &&
	      info.si_status == 42);
	while (OPAQUE(&seen)->si_signo != SIGCHLD)
		;
	CHECK(seen.si_pid == child && seen.si_code == CLD_EXITED &&
	      seen.si_status == 42);
}

/* A stop makes the kernel go on with the pointers of the interrupted call. */
static void restarts(void)
{
	struct timespec nap = { 0, 2000000 }, long_nap = { 1000 }, left = { 0 };
	pid_t child;

	signal(SIGCHLD, SIG_DFL);
	handle(SIGUSR1, 0);
	if (!(child = fork())) {
		CHECK_EQUAL(SVC(nanosleep, &long_nap, &left), -EINTR);
		CHECK(left.tv_sec > 900);
		_exit(0);
	}
	for (int status;;) {
		nanosleep(&nap, 0);
		kill(child, SIGSTOP);
		CHECK_EQUAL(waitpid(child, &status, WUNTRACED), child);
		if (!WIFSTOPPED(status)) {
			CHECK_EQUAL(status, 0);
			break;
		}
		kill(child, SIGCONT);
		nanosleep(&nap, 0);
		kill(child, SIGUSR1);
	}
}

int main(void)
{
	actions();
	masks();
	stacks();
	faults();
	branches();
	children();
	restarts();
}
