// SPDX-License-Identifier: BSD-2-Clause
/* Code in Restricted mode, before and after morello_confine(). */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe.h"

/* Runs @code in Restricted mode, with x0 and x8 as given. Gives its x0. */
/* clang-format off */
#define RESTRICTED(code, first, number) ({ \
	register long x0_ __asm__("x0") = (long)(first); \
	register long x8_ __asm__("x8") = (number); \
	\
	__asm__ volatile("adr x9, 1f\n" MORELLO_CVTP(c9, x9) \
			 "adr x10, 2f\n" MORELLO_CVTP(c10, x10) \
			 "mov x11, %2\n" MORELLO_CLRPERM(c9, c9, x11) \
			 MORELLO_BRR(c9) \
			 "1:" code "\n" MORELLO_BR(c10) \
			 "2:" \
			 : "+r"(x0_) : "r"(x8_), "i"(MORELLO_PERM_EXECUTIVE) \
			 : "x9", "x10", "x11", "memory"); \
	x0_; \
})
/* clang-format on */

static long restricted_call(long number)
{
	return RESTRICTED("svc #0", 0, number);
}

static void confine(void)
{
	CHECK_EQUAL(ioctl(open_probe(), PROBE_CONFINE), 0);
}

TEST(restricted_code_makes_system_calls_unless_confined)
{
	CHECK_EQUAL(restricted_call(SYS_getpid), getpid());
}

TEST(confined_code_is_refused_every_system_call)
{
	pid_t self = getpid();

	confine();
	for (long number = -1; number < 1024; number++)
		CHECK_EQUAL(restricted_call(number), -EPERM);
	CHECK_EQUAL(getpid(), self);
}

static pthread_barrier_t confined;

static void *call_once_confined(void *unused)
{
	pthread_barrier_wait(&confined);
	return (void *)restricted_call(SYS_getpid);
}

TEST(confinement_covers_older_and_newer_threads_and_children)
{
	pthread_t threads[2];
	void *result;
	pid_t child;

	pthread_barrier_init(&confined, NULL, ARRAY_SIZE(threads));
	CHECK(!pthread_create(&threads[0], NULL, call_once_confined, NULL));
	confine();
	CHECK(!pthread_create(&threads[1], NULL, call_once_confined, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		CHECK(!pthread_join(threads[i], &result));
		CHECK_EQUAL(result, -EPERM);
	}

	child = fork();
	if (!child)
		_exit(-restricted_call(SYS_getpid));
	CHECK_EQUAL(wait_for(child), EPERM);
}

TEST(confinement_ends_at_exec)
{
	pid_t child;

	confine();
	child = fork();
	if (!child) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		execl("/proc/self/exe", "morello-selftest",
		      "restricted_code_makes_system_calls_unless_confined",
		      NULL);
		_exit(EXIT_FAILURE);
	}
	CHECK_EQUAL(wait_for(child), 0);
}

static char *handlers_frame;
static pid_t handlers_pid;

static void note_and_step_over(int signal, siginfo_t *info, void *context)
{
	handlers_frame = context;
	handlers_pid = getpid();
	((ucontext_t *)context)->uc_mcontext.pc += 4;
}

TEST(confined_code_does_not_choose_where_a_signal_frame_goes)
{
	enum {
		PAGES = 4
	};
	char *chosen = map_pages(PAGES, MAP_PRIVATE, -1);
	char *ours = __builtin_frame_address(0);

	confine();
	on_signal(SIGTRAP, note_and_step_over, 0);
	/* The handler is served, and what it returns to is refused again. */
	CHECK_EQUAL(RESTRICTED("mov sp, x0\n brk #0\n svc #0",
			       chosen + PAGES * PAGE, SYS_getpid),
		    -EPERM);
	CHECK_EQUAL(handlers_pid, getpid());
	CHECK(handlers_frame < ours && handlers_frame > ours - PAGES * PAGE);
	for (size_t i = 0; i < PAGES * PAGE; i++)
		CHECK_EQUAL(chosen[i], 0);
}
