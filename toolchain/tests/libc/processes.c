// SPDX-License-Identifier: BSD-2-Clause
/* Every way to start a process, and to end one. */
#include <errno.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "capabilities.h"

static int *status_at_exit;

static int use_pointer(void *p)
{
	return *(int *)p;
}

static void leave(void)
{
	_exit(*status_at_exit);
}

int main(int argc, char **argv)
{
	char *again[] = { argv[0], "5", NULL },
	     *shell[] = { "sh", "-c", "exit $CODE", NULL };
	char *stack = malloc(16000), line[16];
	int *number = malloc(sizeof(int));
	FILE *output;
	pid_t child;

	if (argc > 1)
		return atoi(argv[1]);
	*number = 3;

	if (!(child = fork())) {
		status_at_exit = number;
		atexit(leave);
		exit(0);
	}
	CHECK_EQUAL(check_fault_of(child), 3);
	if (!(child = vfork())) {
		execl("/proc/self/exe", argv[0], "4", NULL);
		_exit(1);
	}
	CHECK_EQUAL(check_fault_of(child), 4);
	CHECK_EQUAL(check_fault_of(
			    clone(use_pointer, stack + 16000, SIGCHLD, number)),
		    3);

	CHECK(!posix_spawn(&child, "/proc/self/exe", NULL, NULL, again,
			   environ));
	CHECK_EQUAL(check_fault_of(child), 5);
	CHECK(!setenv("CODE", "6", 1));
	CHECK(!posix_spawnp(&child, "sh", NULL, NULL, shell, environ));
	CHECK_EQUAL(check_fault_of(child), 6);
	CHECK_EQUAL(posix_spawnp(&child, "no-such-program", NULL, NULL, again,
				 environ),
		    ENOENT);

	CHECK_EQUAL(WEXITSTATUS(system("exit 7")), 7);
	output = popen("echo $CODE", "r");
	CHECK(fgets(line, sizeof(line), output) && !strcmp(line, "6\n"));
	CHECK_EQUAL(pclose(output), 0);
}
