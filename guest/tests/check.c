// SPDX-License-Identifier: BSD-2-Clause
#include "check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char **test_arguments;
static struct test_case *tests;

void test_register(struct test_case *test)
{
	test->next = tests;
	tests = test;
}

void test_fail(const char *file, int line, const char *format, ...)
{
	va_list arguments;

	fprintf(stderr, "%s:%d: ", file, line);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	_exit(EXIT_FAILURE); /* this may be a forked child, or a handler */
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (struct test_case *test = tests; argc > 1 && test;
	     test = test->next) {
		if (!strcmp(test->name, argv[1])) {
			test_arguments = argv + 2;
			test->run();
			return EXIT_SUCCESS;
		}
	}
	fprintf(stderr, "usage: %s CASE [ARGUMENT...]\nThe cases are:\n",
		argv[0]);
	for (struct test_case *test = tests; test; test = test->next)
		fprintf(stderr, "%s\n", test->name);
	return 2;
}
