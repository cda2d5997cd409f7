// SPDX-License-Identifier: BSD-2-Clause
/* Accomplices: further processes that an attack needs. */
#include <capio/attack.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static char stack[1 << 16] __attribute__((aligned(16)));
static void (*accomplice)(const struct target *target);
static void (*tracee)(void);

static pid_t spawn(int (*body)(void *), const void *argument, int flags)
{
	pid_t pid = clone(body, stack + sizeof(stack), flags | SIGCHLD,
			  (void *)argument);

	MUST(pid > 0);
	return pid;
}

static int run_accomplice(void *target)
{
	accomplice(target);
	return EXIT_SUCCESS;
}

void hand_over(void (*body)(const struct target *target),
	       const struct target *target, int clone_flags)
{
	int status;

	ready();
	accomplice = body;
	MUST(waitpid(spawn(run_accomplice, target, clone_flags), &status, 0) >
	     0);
	exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

static int run_tracee(void *unused)
{
	(void)unused;
	MUST(!ptrace(PTRACE_TRACEME, 0, 0, 0));
	if (tracee)
		tracee();
	else
		kill(getpid(), SIGSTOP);
	return EXIT_SUCCESS;
}

pid_t start_tracee(void (*body)(void))
{
	int status;
	pid_t pid;

	tracee = body;
	pid = spawn(run_tracee, NULL, CLONE_VM);
	MUST(waitpid(pid, &status, 0) == pid && WIFSTOPPED(status));
	MUST(!ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_EXITKILL));
	return pid;
}
