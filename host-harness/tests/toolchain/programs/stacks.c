// SPDX-License-Identifier: BSD-2-Clause
/* Faults on the kind of stack that argv[1] names. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile char bytes[8];
static volatile int past = sizeof(bytes);

__attribute__((noinline)) static void recurse(int depth)
{
	getpid(); /* so that the innermost has a frame record too */
	if (depth > 1)
		recurse(depth - 1);
	bytes[past] = 0;
}

static void handle(int number)
{
	bytes[past] = number;
}

static void handle_by_call(int number)
{
	recurse(past - 7);
	bytes[0] = number;
}

int main(int argc, char **argv)
{
	const char *how = argv[1];
	char *pool = malloc(64);
	volatile char name[8];

	signal(SIGUSR1, strcmp(how, "signal") ? handle_by_call : handle);
	if (strstr(how, "signal"))
		raise(SIGUSR1);
	if (strstr(how, "deep"))
		recurse(strcmp(how, "deepest") ? 17 : 16);
	if (!strcmp(how, "misaligned"))
		*(char *volatile *)(pool + past) = pool;
	if (!strcmp(how, "child") && fork())
		return wait(NULL) < 0;
	name[argc + past] = 0;
	return name[0];
}
