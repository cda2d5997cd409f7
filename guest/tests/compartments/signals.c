// SPDX-License-Identifier: BSD-2-Clause
/* Faults and other signals, while an application runs. */
#include "support.h"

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
