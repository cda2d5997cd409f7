// SPDX-License-Identifier: BSD-2-Clause
/* Registers across signal delivery and return. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "hold.h"

#define PSTATE_C64  (1 << 26)
#define STACK_PAGES 16

static volatile int handled;
static volatile uint64_t interrupted_pstate;
static void *volatile handler_stack;
static struct morello_cap handler_pcc;

/* Whatever comes back afterwards must have come from the frame. */
static void overwrite_registers(void)
{
	struct morello_cap ctpidr;
	struct hold *hold;

	/* Like TPIDR, the thread pointer is not part of a signal frame. */
	morello_read_sysreg(&ctpidr, MORELLO_CTPIDR_EL0);
	hold = hold_prepare(2 + handled++);
	hold_set(hold, 8, SYS_getpid);
	hold_across_syscall(&hold->regs);
	morello_write_sysreg(MORELLO_CTPIDR_EL0, &ctpidr);
}

static void step_over(int signal, siginfo_t *info, void *context)
{
	mcontext_t *interrupted = &((ucontext_t *)context)->uc_mcontext;

	morello_get_pcc(&handler_pcc);
	handler_stack = context;
	interrupted_pstate = interrupted->pstate;
	interrupted->pc += 4;
	overwrite_registers();
}

TEST(signal_return_restores_every_register)
{
	struct hold *hold = hold_prepare(1);

	on_signal(SIGTRAP, step_over, 0);
	hold_across_trap(&hold->regs);
	CHECK_EQUAL(handled, 1);
	CHECK_EQUAL(interrupted_pstate & PSTATE_C64, 0);
	hold_check(hold);
}

static void trap_again(int signal, siginfo_t *info, void *context)
{
	static int depth;
	struct morello_cap ctpidr;

	((ucontext_t *)context)->uc_mcontext.pc += 4;
	handled++;
	if (++depth < 4) {
		struct hold *hold;

		morello_read_sysreg(&ctpidr, MORELLO_CTPIDR_EL0);
		hold = hold_prepare(1 + depth);
		hold_across_trap(&hold->regs);
		hold_check(hold);
		morello_write_sysreg(MORELLO_CTPIDR_EL0, &ctpidr);
	}
}

TEST(nested_signals_restore_each_level)
{
	struct hold *hold = hold_prepare(1);

	on_signal(SIGTRAP, trap_again, SA_NODEFER);
	hold_across_trap(&hold->regs);
	CHECK_EQUAL(handled, 4);
	hold_check(hold);
}

static void trap_on_alternate_stack(int map_flags)
{
	stack_t stack = { .ss_sp = map_pages(STACK_PAGES, map_flags, -1),
			  .ss_size = STACK_PAGES * PAGE };
	struct hold *hold = hold_prepare(1);

	CHECK_EQUAL(sigaltstack(&stack, NULL), 0);
	on_signal(SIGTRAP, step_over, SA_ONSTACK);
	hold_across_trap(&hold->regs);
	CHECK((uintptr_t)handler_stack - (uintptr_t)stack.ss_sp <
	      stack.ss_size);
	hold_check(hold);
}

TEST(alternate_stack_must_be_private)
{
	pid_t child = fork();

	if (!child) {
		trap_on_alternate_stack(MAP_SHARED);
		_exit(0);
	}
	CHECK_EQUAL(wait_for(child), -SIGSEGV);
	trap_on_alternate_stack(MAP_PRIVATE);
}

static sigjmp_buf escape;

static void jump_out(int signal, siginfo_t *info, void *context)
{
	siglongjmp(escape, 1);
}

TEST(longjmp_from_a_handler_leaves_no_state_behind)
{
	struct hold *hold = hold_prepare(1);
	struct morello_cap ddc;

	on_signal(SIGUSR1, jump_out, 0);
	for (volatile int i = 0; i < 1000; i++)
		if (!sigsetjmp(escape, 1)) {
			raise(SIGUSR1);
			test_fail(__FILE__, __LINE__, "the handler returned");
		}

	/* The jump keeps the handler's DDC, which is the initial one. */
	morello_get_ddc(&ddc);
	CHECK_EQUAL(morello_address(&ddc), 0);
	morello_write_sysreg(MORELLO_DDC, &hold->sysregs[HOLD_DDC]);

	on_signal(SIGTRAP, step_over, 0);
	hold_across_trap(&hold->regs);
	hold_check(hold);
}

static int pipe_ends[2];

/* A second tick proves that the read was interrupted and then restarted. */
static void feed_pipe_late(int signal, siginfo_t *info, void *context)
{
	mcontext_t *interrupted = &((ucontext_t *)context)->uc_mcontext;

	if (interrupted->regs[8] != SYS_read || handled == 2)
		return;
	overwrite_registers();
	if (handled == 2)
		CHECK_EQUAL(write(pipe_ends[1], "x", 1), 1);
}

TEST(restarted_syscall_keeps_its_registers)
{
	const struct itimerval ticks = { { 0, 20000 }, { 0, 20000 } };
	struct hold *hold = hold_prepare(1);
	char byte;

	CHECK_EQUAL(pipe(pipe_ends), 0);
	hold_set(hold, 8, SYS_read);
	hold_set(hold, 0, pipe_ends[0]);
	hold_set(hold, 1, (uintptr_t)&byte);
	hold_set(hold, 2, 1);
	hold_expect_integer(hold, 0, 1);

	on_signal(SIGALRM, feed_pipe_late, SA_RESTART);
	CHECK_EQUAL(setitimer(ITIMER_REAL, &ticks, NULL), 0);
	hold_across_syscall(&hold->regs);
	CHECK_EQUAL(handled, 2);
	hold_check(hold);
}

TEST(signal_in_c64_runs_the_handler_in_a64_and_returns_to_c64)
{
	struct hold *hold = hold_prepare(1);

	on_signal(SIGTRAP, step_over, 0);
	hold_across_trap_in_c64(&hold->regs);
	CHECK_EQUAL(interrupted_pstate & PSTATE_C64, PSTATE_C64);
	hold_expect_integer(hold, 0, morello_address(&hold->regs.c[0]));
	hold_check(hold);
}

TEST(signal_in_restricted_mode_runs_an_executive_handler_and_returns)
{
	struct hold *hold = hold_prepare(1);
	struct morello_cap *pcc = &hold->regs.c[0];

	morello_get_pcc(pcc);
	morello_clear_perms(pcc, pcc, MORELLO_PERM_EXECUTIVE);
	on_signal(SIGTRAP, step_over, 0);
	hold_across_trap_in_restricted(&hold->regs);

	CHECK(morello_perms(&handler_pcc) & MORELLO_PERM_EXECUTIVE);
	CHECK(morello_tag(pcc));
	CHECK_EQUAL(morello_perms(pcc),
		    morello_perms(&handler_pcc) & ~MORELLO_PERM_EXECUTIVE);

	/* The switch of mode used these two. */
	morello_copy(&hold->expected.c[0], pcc);
	morello_copy(&hold->expected.c[1], &hold->regs.c[1]);
	hold_check(hold);
}
