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
#include <unistd.h>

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

bool threads_include(const struct threads *threads, pid_t task)
{
	return !tgkill(threads->leader, task, 0);
}

static DIR *list(const char *path)
{
	DIR *folder = opendir(path);

	if (!folder)
		err(EXIT_FAILURE, "cannot list %s", path);
	return folder;
}

static DIR *list_threads(const struct threads *threads)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", threads->leader);
	return list(path);
}

/* 0 if it has none, or has gone. */
static pid_t tracer_of(pid_t process)
{
	char path[32], line[128];
	pid_t tracer = 0;
	FILE *status;

	snprintf(path, sizeof(path), "/proc/%d/status", process);
	status = fopen(path, "re");
	if (!status)
		return 0;
	while (fgets(line, sizeof(line), status) &&
	       sscanf(line, "TracerPid: %d", &tracer) != 1)
		;
	fclose(status);
	return tracer;
}

bool threads_have_children(const struct threads *threads)
{
	DIR *processes = list("/proc");
	struct dirent *entry;
	bool found = false;

	while (!found && (entry = readdir(processes))) {
		pid_t process = atoi(entry->d_name);

		found = process && process != threads->leader &&
			tracer_of(process) == getpid();
	}
	closedir(processes);
	return found;
}

void threads_continue(const struct threads *threads)
{
	DIR *tasks = list_threads(threads);

	for (struct dirent *entry; (entry = readdir(tasks));)
		ptrace(PTRACE_CONT, atoi(entry->d_name), 0, 0);
	closedir(tasks);
}

pid_t threads_first_live(const struct threads *threads)
{
	struct dirent *entry;
	pid_t live = 0;
	DIR *tasks;

	if (!find_exiting(threads, threads->leader))
		return threads->leader;
	tasks = list_threads(threads);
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
