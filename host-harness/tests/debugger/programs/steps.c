// SPDX-License-Identifier: BSD-2-Clause
/* Something to step through. The tests find its lines by their comments. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

volatile int total;
volatile char untouched[3 * 4096];

APART int add(int number)
{
	total += number; /* add */
	return total;
}

APART int twice(int number)
{
	int first = add(number); /* call */

	return first + add(number); /* second call */
}

static inline __attribute__((always_inline)) void copy(char *to,
						       const char *from)
{
	strcpy(to, from); /* inlined */
}

APART void overflow(const char *from)
{
	char name[4];

	copy(name, from); /* overflow */
	puts(name);
}

static void handle(int number)
{
	total = number; /* handler */
}

int main(int argc, char **argv)
{
	for (int i = 1; i <= 4; i++)
		twice(i);	 /* loop */
	untouched[4096] = 1;	 /* page fault */
	usleep(30000);		 /* sleep */
	signal(SIGUSR1, handle); /* awake */
	raise(SIGUSR1);		 /* raise */
	if (!fork())
		_exit(add(100)); /* child */
	wait(NULL);
	overflow(argv[argc - 1]); /* last */
}
