// SPDX-License-Identifier: BSD-2-Clause
/* A debugger can destroy a capability, but not make, move or take one. */
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hold.h"

static pid_t fork_traced(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		CHECK_EQUAL(ptrace(PTRACE_TRACEME, 0, 0, 0), 0);
		return 0;
	}
	CHECK_EQUAL(waitpid(child, &status, 0), child);
	CHECK(WIFSTOPPED(status));
	return child;
}

static void resume(pid_t child)
{
	CHECK_EQUAL(ptrace(PTRACE_DETACH, child, 0, 0), 0);
	CHECK_EQUAL(wait_for(child), 0);
}

static void transfer(int request, pid_t child, long set, void *data,
		     size_t size)
{
	struct iovec iov = { data, size };

	CHECK_EQUAL(ptrace(request, child, set, &iov), 0);
}

TEST(ptrace_untags_the_register_that_it_changes)
{
	struct hold *hold = hold_prepare(1);
	struct user_regs_struct regs;
	pid_t child = fork_traced();

	if (!child) {
		hold_across_trap(&hold->regs);
		hold_expect_integer(hold, 5,
				    morello_address(&hold->expected.c[5]) + 1);
		hold_check(hold);
		_exit(0);
	}

	transfer(PTRACE_GETREGSET, child, NT_PRSTATUS, &regs, sizeof(regs));
	regs.pc += 4;
	regs.regs[5]++;
	transfer(PTRACE_SETREGSET, child, NT_PRSTATUS, &regs, sizeof(regs));
	resume(child);
}

TEST(ptrace_untags_the_thread_pointer_that_it_changes)
{
	struct morello_cap before, after;
	uint64_t tls;
	pid_t child;

	hold_prepare(1);
	child = fork_traced();
	if (!child) {
		morello_read_sysreg(&before, MORELLO_CTPIDR_EL0);
		kill(getpid(), SIGSTOP);
		morello_read_sysreg(&after, MORELLO_CTPIDR_EL0);
		morello_write_sysreg(MORELLO_CTPIDR_EL0, &before);
		CHECK(morello_tag(&before));
		CHECK(!morello_tag(&after));
		CHECK_EQUAL(morello_address(&after),
			    morello_address(&before) + 16);
		_exit(0);
	}

	transfer(PTRACE_GETREGSET, child, NT_ARM_TLS, &tls, sizeof(tls));
	tls += 16;
	transfer(PTRACE_SETREGSET, child, NT_ARM_TLS, &tls, sizeof(tls));
	resume(child);
}

TEST(debugger_copies_of_memory_carry_no_tags)
{
	static struct morello_cap caps[4], taken;
	struct iovec local = { &taken, sizeof(taken) };
	struct iovec remote = { &caps[0], sizeof(taken) };
	pid_t child;

	for (size_t i = 0; i < ARRAY_SIZE(caps); i++)
		make_sample(&caps[i], 0);

	child = fork_traced();
	if (!child) {
		kill(getpid(), SIGSTOP);
		CHECK_CAP(&caps[0], &caps[3]);
		CHECK(!morello_tag(&caps[1]));
		CHECK(!morello_tag(&caps[2]));
		_exit(0);
	}

	CHECK_EQUAL(process_vm_readv(child, &local, 1, &remote, 1, 0),
		    sizeof(taken));
	CHECK_EQUAL(taken.bits[1], caps[0].bits[1]);
	CHECK(!morello_tag(&taken));

	/* Both write the very bytes that are there. */
	CHECK_EQUAL(ptrace(PTRACE_POKEDATA, child, &caps[1], caps[1].bits[0]),
		    0);
	local.iov_base = remote.iov_base = &caps[2];
	CHECK_EQUAL(process_vm_writev(child, &local, 1, &remote, 1, 0),
		    sizeof(taken));
	resume(child);
}
