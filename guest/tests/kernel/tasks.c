// SPDX-License-Identifier: BSD-2-Clause
/* Registers across system calls, interrupts, threads and fork. */
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hold.h"

TEST(syscall_changes_only_its_result)
{
	struct hold *hold = hold_prepare(1);

	hold_set(hold, 8, SYS_getpid);
	hold_expect_integer(hold, 0, getpid());
	hold_across_syscall(&hold->regs);
	hold_check(hold);
}

static long preemptions(void)
{
	struct rusage usage;

	CHECK_EQUAL(getrusage(RUSAGE_THREAD, &usage), 0);
	return usage.ru_nivcsw;
}

/* Lets the first thread go once it is spinning with its registers loaded. */
static void *release(void *first)
{
	struct registers *theirs = first;
	struct hold *hold = hold_prepare(2);

	while (!__atomic_load_n(&theirs->caller_sp, __ATOMIC_RELAXED))
		usleep(1000);

	for (int i = 0; i < 10; i++) {
		hold_set(hold, 8, SYS_sched_yield);
		hold_set(hold, 0, 1);
		hold_expect_integer(hold, 0, 0);
		hold_across_syscall(&hold->regs);
		hold_check(hold);
		usleep(1000);
	}
	theirs->released = 1;
	return NULL;
}

/* On one CPU the spinning thread gives way only when it is interrupted. */
TEST(threads_keep_their_own_registers_when_preempted)
{
	struct hold *hold = hold_prepare(1);
	pthread_t thread;
	cpu_set_t one;
	long before;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	CHECK_EQUAL(sched_setaffinity(0, sizeof(one), &one), 0);
	CHECK_EQUAL(pthread_create(&thread, NULL, release, &hold->regs), 0);

	before = preemptions();
	hold_until_released(&hold->regs);
	CHECK(preemptions() > before);
	hold_check(hold);
	CHECK_EQUAL(pthread_join(thread, NULL), 0);
}

TEST(registers_follow_a_task_to_every_cpu)
{
	struct hold *hold = hold_prepare(1);
	cpu_set_t allowed, one;

	CHECK_EQUAL(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	for (int step = 0; step < 2 * CPU_COUNT(&allowed); step++) {
		int cpu = step % CPU_COUNT(&allowed);

		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		hold_set(hold, 8, SYS_sched_setaffinity);
		hold_set(hold, 0, getpid());
		hold_set(hold, 1, sizeof(one));
		hold_set(hold, 2, (uintptr_t)&one);
		hold_expect_integer(hold, 0, 0);
		hold_across_syscall(&hold->regs);
		hold_check(hold);
		CHECK_EQUAL(sched_getcpu(), cpu);
	}
}

TEST(fork_gives_the_child_every_register)
{
	struct hold *hold = hold_prepare(1);
	pid_t child;

	hold_set(hold, 8, SYS_clone);
	hold_set(hold, 0, SIGCHLD);
	hold_set(hold, 1, 0);
	hold_across_syscall(&hold->regs);

	child = morello_address(&hold->regs.c[0]);
	hold_expect_integer(hold, 0, child);
	hold_check(hold);
	if (!child)
		_exit(0);
	CHECK_EQUAL(wait_for(child), 0);
}

static void *read_thread_pointer(void *slot)
{
	morello_read_sysreg(slot, MORELLO_CTPIDR_EL0);
	return NULL;
}

TEST(new_thread_pointer_is_a_plain_integer)
{
	struct hold *hold = hold_prepare(1);
	struct morello_cap theirs;
	pthread_t thread;

	CHECK_EQUAL(pthread_create(&thread, NULL, read_thread_pointer, &theirs),
		    0);
	CHECK_EQUAL(pthread_join(thread, NULL), 0);
	CHECK(!morello_tag(&theirs));
	CHECK(morello_address(&theirs) !=
	      (uintptr_t)__builtin_thread_pointer());
	hold_check(hold);
}
