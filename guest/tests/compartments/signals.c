// SPDX-License-Identifier: BSD-2-Clause
/* Faults and other signals, while an application runs. */
#include "../../libcapio/gate.h"
#include "support.h"

#include <capio/grant.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static struct morello_cap loan;

static void every_millisecond(void (*handler)(int, siginfo_t *, void *))
{
	const struct sigaction action = { .sa_sigaction = handler,
					  .sa_flags = SA_SIGINFO };
	const struct itimerval timer = { { 0, 1000 }, { 0, 1000 } };

	CHECK(!sigaction(SIGALRM, &action, NULL));
	CHECK(!setitimer(ITIMER_REAL, &timer, NULL));
}

TEST(each_fault_evicts_the_application_for_good_and_spares_the_driver)
{
	static const struct {
		enum order order;
		const char *cause;
	} faults[] = {
		{ READ_PAST_LOAN, "a bounds fault" },
		{ WRITE_LOAN, "a permission fault" },
		{ LOAD_CAPABILITY_FROM_LOAN, "a tag fault" },
		{ OVERFLOW_STACK, "a bounds fault" },
		{ WRITE_CODE, "a bounds fault" },
		{ RUN_DATA, "was evicted" },
		{ MISALIGN_STACK, "(BUS)" },
		{ BREAK, "(TRAP)" },
		{ WRITE_RDDC, "(ILL)" },
		{ FAULT_IN_C64, "(ILL)" },
		{ BRANCH_TO_FORGED_ENTRY, "a tag fault" },
		{ BRANCH_INTO_ENTRY, "a tag fault" },
		{ RETURN_TO_ENTRY, "a tag fault" },
	};
	static struct morello_cap lent;

	/* A loan with every permission but Store, of a slot with a tag. */
	morello_get_ddc(&lent);
	CHECK(morello_derive(&loan, &lent, (uintptr_t)&lent, sizeof(lent),
			     MORELLO_PERM_ALL & ~MORELLO_PERM_STORE));
	capio_compartment_catch_faults();
	for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++) {
		struct capio_compartment *subject = open_subject(NULL, NULL);

		CHECK_REFUSED(capio_compartment_call(subject, faults[i].order,
						     &loan, 1, NULL),
			      ECANCELED, faults[i].cause);
		CHECK_REFUSED(
			capio_compartment_call(subject, COUNT, NULL, 0, NULL),
			ECANCELED, faults[i].cause);
		CHECK(!capio_compartment_close(subject));
	}
}

static int64_t crash(void *context, uint64_t operation, uint64_t argument,
		     const struct morello_cap *packet)
{
	(void)operation;
	(void)argument;
	(void)packet;
	return context ? raise(SIGSEGV) : *(volatile int *)context;
}

TEST(a_fault_of_the_drivers_own_still_ends_it)
{
	int status;

	capio_compartment_catch_faults();
	for (uintptr_t raised = 0; raised < 2; raised++) {
		if (!fork())
			_exit(call(open_subject(crash, (void *)raised), ASK,
				   NULL, 0));
		CHECK(wait(&status) > 0 && WIFSIGNALED(status));
		CHECK_EQUAL(WTERMSIG(status), SIGSEGV);
	}
}

TEST(a_revoked_grant_still_gives_an_error)
{
	static struct capio_grant grant;
	char byte;

	CHECK(!capio_grant_create(&grant, 1) &&
	      !capio_grant_read(&grant, 0, &byte, 1));
	capio_compartment_catch_faults();
	CHECK(!capio_grant_revoke(&grant));
	for (int round = 0; round < 2; round++)
		CHECK_REFUSED(capio_grant_read(&grant, 0, &byte, 1),
			      EKEYREVOKED, "revoked");
}

static void evict(int signo, siginfo_t *info, void *context)
{
	(void)signo;
	capio_compartment_evict(info, context);
}

TEST(a_timer_evicts_an_application_that_never_returns)
{
	struct capio_compartment *subject = open_subject(NULL, NULL);
	sigset_t blocked;

	every_millisecond(evict);
	CHECK_REFUSED(capio_compartment_call(subject, SPIN, NULL, 0, NULL),
		      ECANCELED, "(ALRM)");
	CHECK(!sigprocmask(SIG_BLOCK, NULL, &blocked));
	CHECK(!sigismember(&blocked, SIGALRM));
}

static int64_t take_a_signal(void *services, uint64_t operation,
			     uint64_t argument,
			     const struct morello_cap *packet)
{
	(void)operation;
	(void)argument;
	(void)packet;
	raise(SIGUSR1);
	return ++*(int *)services < 2;
}

TEST(an_application_cannot_hide_from_a_signal_in_a_service)
{
	const struct sigaction action = { .sa_sigaction = evict,
					  .sa_flags = SA_SIGINFO };
	uint64_t rounds = 0;
	int services = 0;
	struct capio_compartment *subject =
		open_subject(take_a_signal, &services);

	CHECK(!sigaction(SIGUSR1, &action, NULL));
	CHECK(capio_packet(&loan, &rounds, sizeof(rounds),
			   CAPIO_READ | CAPIO_WRITE));
	raise(SIGUSR1); /* outside a call, it does nothing */
	CHECK_REFUSED(
		capio_compartment_call(subject, ASK_FOR_LONG, &loan, 1, NULL),
		ECANCELED, "was evicted by signal 10 (USR1)");
	CHECK_EQUAL(services, 1);
	CHECK_EQUAL(rounds, 1);
}

/* A breakpoint puts the signal on the branch into the application. */
TEST(a_signal_after_the_gates_last_look_still_evicts)
{
	volatile uintptr_t next = (uintptr_t)capio_gate_ask;
	uint32_t *branch = (uint32_t *)next - 1;

	CHECK(!mprotect((void *)((uintptr_t)branch & -4096ul), 4096,
			PROT_READ | PROT_WRITE | PROT_EXEC));
	*branch = 0xd4200000; /* brk #0 */
	__builtin___clear_cache((char *)branch, (char *)(branch + 1));
	capio_compartment_catch_faults();
	CHECK_REFUSED(capio_compartment_call(open_subject(NULL, NULL), COUNT,
					     NULL, 0, NULL),
		      ECANCELED, "(TRAP)");
}

static struct capio_compartment *second;
static volatile uint64_t ticks;

static void call_second(int signo, siginfo_t *info, void *context)
{
	(void)signo;
	(void)info;
	(void)context;
	CHECK_EQUAL(call(second, COUNT, NULL, 0), ++ticks);
}

static int64_t whether_to_go_on(void *context, uint64_t operation,
				uint64_t argument,
				const struct morello_cap *packet)
{
	(void)context;
	(void)operation;
	(void)argument;
	(void)packet;
	return ticks < 100;
}

TEST(handlers_run_and_call_other_compartments_unnoticed)
{
	struct capio_compartment *first = open_subject(whether_to_go_on, NULL);
	uint64_t rounds = 0;

	second = open_subject(NULL, NULL);
	CHECK(capio_packet(&loan, &rounds, sizeof(rounds),
			   CAPIO_READ | CAPIO_WRITE));
	every_millisecond(call_second);
	CHECK_EQUAL(call(first, ASK_FOR_LONG, &loan, 1), true);
	CHECK(rounds > 0 && ticks >= 100);
}
