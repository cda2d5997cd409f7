// SPDX-License-Identifier: BSD-2-Clause
/* morello-selftest [--list | NAME...]: runs tests, all by default, as TAP. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftest.h"

extern const struct test __start_tests[], __stop_tests[];

sigjmp_buf fault_return;
siginfo_t fault;

void fail(const char *file, int line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	printf("# %s:%d: ", file, line);
	vprintf(format, args);
	putchar('\n');
	va_end(args);
	_exit(EXIT_FAILURE);
}

void check_cap(const char *file, int line, const char *what,
	       const struct morello_cap *actual,
	       const struct morello_cap *expected)
{
	if (!morello_tag(actual) || !morello_equal(actual, expected))
		fail(file, line,
		     "%s is %d:%016lx:%016lx, expected 1:%016lx:%016lx", what,
		     morello_tag(actual), actual->bits[1], actual->bits[0],
		     expected->bits[1], expected->bits[0]);
}

void on_signal(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
	struct sigaction action = { .sa_sigaction = handler,
				    .sa_flags = SA_SIGINFO | flags };

	CHECK_EQ(sigaction(signal, &action, NULL), 0);
}

static void record_fault(int signal, siginfo_t *info, void *context)
{
	fault = *info;
	siglongjmp(fault_return, 1);
}

void catch_fault(void)
{
	on_signal(SIGSEGV, record_fault, SA_RESETHAND);
}

void make_cap(struct morello_cap *cap, const void *base, size_t length)
{
	morello_get_ddc(cap);
	CHECK(morello_derive(cap, cap, (uintptr_t)base, length,
			     MORELLO_PERM_ALL));
}

void make_sample(struct morello_cap *cap, unsigned int n)
{
	make_cap(cap, (void *)(0x1000000UL + n * 0x100), n + 1);
}

void seal_as_sentry(struct morello_cap *cap)
{
	/* clang-format off */
	__asm__ volatile(MORELLO_LDR(c9, %0, 0) MORELLO_SEAL_SENTRY(c9, c9) MORELLO_STR(c9, %0, 0)
			 : : "r"(cap) : "x9", "memory");
	/* clang-format on */
	CHECK(morello_tag(cap) && morello_sealed(cap));
}

void *map_pages(size_t count, int flags, int fd)
{
	void *pages = mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE,
			   flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	CHECK(pages != MAP_FAILED);
	return pages;
}

int make_file(void)
{
	int fd = memfd_create("selftest", 0);

	CHECK(fd >= 0);
	CHECK_EQ(ftruncate(fd, PAGE), 0);
	return fd;
}

int wait_for(pid_t child)
{
	int status;

	CHECK_EQ(waitpid(child, &status, 0), child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static bool run(const struct test *test, int number)
{
	pid_t child = fork();
	int status;

	if (!child) {
		test->run();
		_exit(EXIT_SUCCESS);
	}

	status = wait_for(child);
	if (status < 0)
		printf("# killed: %s\n", strsignal(-status));
	printf("%s %d %s\n", status ? "not ok" : "ok", number, test->name);
	return !status;
}

static const struct test *find(const char *name)
{
	for (const struct test *test = __start_tests; test < __stop_tests;
	     test++)
		if (!strcmp(test->name, name))
			return test;

	fprintf(stderr, "morello-selftest: no test is named %s; try --list\n",
		name);
	exit(2);
}

int main(int argc, char **argv)
{
	int count = argc > 1 ? argc - 1 : __stop_tests - __start_tests;
	bool passed = true;

	setlinebuf(stdout);
	if (argc == 2 && !strcmp(argv[1], "--list")) {
		for (const struct test *test = __start_tests;
		     test < __stop_tests; test++)
			puts(test->name);
		return EXIT_SUCCESS;
	}

	printf("1..%d\n", count);
	for (int i = 0; i < count; i++)
		passed &= run(argc > 1 ? find(argv[i + 1]) : &__start_tests[i],
			      i + 1);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
