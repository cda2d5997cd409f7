/* SPDX-License-Identifier: BSD-2-Clause */
/* Checks for the test programs: see README.md. They use no stdio, which is under test. */
#ifndef TOOLCHAIN_TESTS_CHECK_H
#define TOOLCHAIN_TESTS_CHECK_H

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK_QUOTE(text)  #text
#define CHECK_STRING(text) CHECK_QUOTE(text)
#define CHECK_PLACE	   __FILE__ ":" CHECK_STRING(__LINE__) ": "
#define CHECK_SAY(literal) (void)!write(2, literal, sizeof(literal) - 1)

#define OPAQUE(value)                                                  \
	({                                                             \
		volatile __typeof__(((void)0, value)) copy_ = (value); \
		copy_;                                                 \
	})

#define CHECK(condition)                                                     \
	do {                                                                 \
		if (!(condition)) {                                          \
			CHECK_SAY(CHECK_PLACE "not true: " #condition "\n"); \
			_exit(1);                                            \
		}                                                            \
	} while (0)

#define CHECK_EQUAL(actual, expected)                                        \
	do {                                                                 \
		long long actual_ = (long long)(actual),                     \
			  expected_ = (long long)(expected);                 \
		if (actual_ != expected_) {                                  \
			CHECK_SAY(CHECK_PLACE #actual " is not " #expected); \
			check_fail_unequal(actual_, expected_);              \
		}                                                            \
	} while (0)

/* The si_code of each kind of fault. */
enum {
	CHECK_TAG = 11,
	CHECK_SEAL,
	CHECK_BOUNDS,
	CHECK_PERMISSION
};

#define CHECK_FAULT(kind, ...)                                          \
	do {                                                            \
		pid_t child_ = check_fork();                            \
		if (!child_) {                                          \
			__VA_ARGS__;                                    \
			_exit(0);                                       \
		}                                                       \
		int code_ = check_fault_of(child_);                     \
		if (code_ != CHECK_##kind) {                            \
			CHECK_SAY(CHECK_PLACE "no " #kind               \
					      " fault in " #__VA_ARGS__ \
					      ", by its si_code");      \
			check_fail_unequal(code_, CHECK_##kind);        \
		}                                                       \
	} while (0)

static __inline__ void check_say_hex(unsigned long long value)
{
	char text[16], *end = text + sizeof(text), *at = end;

	do
		*--at = "0123456789abcdef"[value % 16];
	while (value /= 16);
	(void)!write(2, at, end - at);
}

__attribute__((noreturn, cold)) static __inline__ void check_fail_unequal(
	long long actual, long long expected)
{
	CHECK_SAY(": 0x");
	check_say_hex(actual);
	CHECK_SAY(" against 0x");
	check_say_hex(expected);
	CHECK_SAY("\n");
	_exit(1);
}

static __inline__ void check_exit_with_code(int number, siginfo_t *info,
					    void *context)
{
	(void)number, (void)context;
	_exit(info->si_code);
}

/* In the child, a SIGSEGV becomes an exit with its si_code. */
static __inline__ pid_t check_fork(void)
{
	struct sigaction action = { .sa_sigaction = check_exit_with_code,
				    .sa_flags = SA_SIGINFO };
	pid_t child = fork();

	CHECK(child >= 0);
	if (!child)
		CHECK(!sigaction(SIGSEGV, &action, 0));
	return child;
}

/* That si_code, or 0 after no fault, or minus the signal that killed it. */
static __inline__ int check_fault_of(pid_t child)
{
	int status;

	CHECK(waitpid(child, &status, 0) == child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

#endif
