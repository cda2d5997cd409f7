// SPDX-License-Identifier: BSD-2-Clause
/*
 * An exec ends the stack, so connections must be closed before it. One that
 * fails must leave them open. Only the kernel can tell which it will be, so a
 * child makes the same call first, and is killed before the new program's first
 * instruction.
 */
#include "exit.h"
#include "files.h"
#include "wrap.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STACK_SIZE 2048

extern typeof(fcntl) REAL(fcntl);

struct exec {
	int folder;
	const char *path;
	char *const *argv, *const *envp;
	int flags;
	int error;
};

static void set_mask(uint64_t mask, uint64_t *before)
{
	REAL(syscall)(SYS_rt_sigprocmask, SIG_SETMASK, &mask, before,
		      sizeof(mask));
}

/* Runs @function in a child that shares our memory, until it ends or execs. */
static void run_in_child(int (*function)(void *), struct exec *exec,
			 char *stack_top)
{
	int child = clone(function, stack_top,
			  CLONE_VM | CLONE_VFORK | CLONE_UNTRACED, exec);

	if (child < 0) {
		exec->error = errno;
		return;
	}
	REAL(syscall)(SYS_wait4, child, NULL, __WALL, NULL);
}

/* The exec closes one end of a pipe, at which the other sends us SIGKILL. */
static int die_on_exec(void)
{
	int ends[2];

	close_reserved_descriptors();
	return pipe(ends) || REAL(fcntl)(ends[1], F_SETFD, FD_CLOEXEC) ||
	       REAL(fcntl)(ends[0], F_SETOWN, getpid()) ||
	       REAL(fcntl)(ends[0], F_SETSIG, SIGKILL) ||
	       REAL(fcntl)(ends[0], F_SETFL, O_ASYNC);
}

static int try_and_die(void *argument)
{
	struct exec *exec = argument;

	if (!die_on_exec())
		REAL(syscall)(SYS_execveat, exec->folder, exec->path,
			      exec->argv, exec->envp, exec->flags);
	exec->error = errno;
	return 0;
}

/* A child that has made an exec sends SIGCHLD, which this one keeps from us. */
static int be_parent(void *exec)
{
	_Alignas(16) char stack[STACK_SIZE];

	run_in_child(try_and_die, exec, stack + sizeof(stack));
	return 0;
}

/* The child of posix_spawn() never gets here, and has no room for this frame. */
static __attribute__((noinline)) int try_exec(struct exec *exec)
{
	_Alignas(16) char stack[2 * STACK_SIZE];
	uint64_t mask;

	set_mask(UINT64_MAX, &mask);
	run_in_child(be_parent, exec, stack + sizeof(stack));
	set_mask(mask, NULL);
	return -exec->error;
}

static int prepare(int folder, const char *path, char *const argv[],
		   char *const envp[], int flags)
{
	struct exec exec = { folder, path, argv, envp, flags, 0 };

	return can_drain() ? to_libc(try_exec(&exec) ?: drain_for_exec()) : 0;
}

WRAP(int, execve, const char *path, char *const argv[], char *const envp[])
{
	return prepare(AT_FDCWD, path, argv, envp, 0) ?:
		       REAL(execve)(path, argv, envp);
}

WRAP(int, execveat, int folder, const char *path, char *const argv[],
     char *const envp[], int flags)
{
	return prepare(folder, path, argv, envp, flags) ?:
		       REAL(execveat)(folder, path, argv, envp, flags);
}

WRAP(int, fexecve, int fd, char *const argv[], char *const envp[])
{
	if (fd < 0 || !argv || !envp)
		return to_libc(-EINVAL);
	return prepare(fd, "", argv, envp, AT_EMPTY_PATH) ?:
		       REAL(fexecve)(fd, argv, envp);
}
