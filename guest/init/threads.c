// SPDX-License-Identifier: BSD-2-Clause
#include "threads.h"

#include <dirent.h>
#include <elf.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

static pid_t *find_exiting(const struct threads *threads, pid_t thread)
{
	for (size_t i = 0; i < threads->count; i++)
		if (threads->exiting[i] == thread)
			return &threads->exiting[i];
	return NULL;
}

void threads_forget(struct threads *threads, pid_t thread)
{
	pid_t *slot = find_exiting(threads, thread);

	if (slot)
		*slot = threads->exiting[--threads->count];
}

pid_t threads_first_live(const struct threads *threads)
{
	struct dirent *entry;
	pid_t live = 0;
	char path[32];
	DIR *tasks;

	if (!find_exiting(threads, threads->leader))
		return threads->leader;
	snprintf(path, sizeof(path), "/proc/%d/task", threads->leader);
	tasks = opendir(path);
	if (!tasks)
		err(EXIT_FAILURE, "cannot list %s", path);
	while (!live && (entry = readdir(tasks)))
		if (!find_exiting(threads, atoi(entry->d_name)))
			live = atoi(entry->d_name); /* 0 for "." and ".." */
	closedir(tasks);
	return live;
}

static bool is_in_exit_group(pid_t thread)
{
	int number;
	struct iovec set = { &number, sizeof(number) };

	return !ptrace(PTRACE_GETREGSET, thread, NT_ARM_SYSTEM_CALL, &set) &&
	       number == SYS_exit_group;
}

bool threads_exit(struct threads *threads, pid_t thread, int status)
{
	/* clone() can also make a process, which is traced like a thread. */
	if (tgkill(threads->leader, thread, 0))
		return false;
	/* These kill the other threads, which may then skip their exit stops. */
	if (WIFSIGNALED(status) || is_in_exit_group(thread))
		return true;

	threads->exiting = reallocarray(threads->exiting, threads->count + 1,
					sizeof(*threads->exiting));
	if (!threads->exiting)
		err(EXIT_FAILURE, "cannot keep track of threads");
	threads->exiting[threads->count++] = thread;
	return !threads_first_live(threads);
}
