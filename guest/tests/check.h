/* SPDX-License-Identifier: BSD-2-Clause */
/* A test program runs the one case that its first argument names. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <stdbool.h>
#include <stdint.h>

struct test_case {
	const char *name;
	void (*run)(void);
	struct test_case *next;
};

void test_register(struct test_case *test);

/* The arguments after the case's name. */
extern char **test_arguments;

/* A case that judges itself. pytest finds each one in the source. */
#define TEST(name)                                                        \
	static void test_##name(void);                                    \
	__attribute__((constructor)) static void register_##name(void)    \
	{                                                                 \
		static struct test_case test = { #name, test_##name, 0 }; \
		test_register(&test);                                     \
	}                                                                 \
	static void test_##name(void)

/* The guest's half of a test that the host drives and judges. */
#define STEP(name) TEST(name)

__attribute__((format(printf, 3,
		      4))) _Noreturn void test_fail(const char *file, int line,
						    const char *format, ...);

#define CHECK(condition)                                              \
	do {                                                          \
		if (!(condition))                                     \
			test_fail(__FILE__, __LINE__, "not true: %s", \
				  #condition);                        \
	} while (0)

#define CHECK_EQUAL(actual, expected)                                       \
	do {                                                                \
		long long actual_ = (long long)(actual),                    \
			  expected_ = (long long)(expected);                \
		if (actual_ != expected_)                                   \
			test_fail(__FILE__, __LINE__,                       \
				  "%s is %lld (%#llx), expected %s (%lld)", \
				  #actual, actual_, actual_, #expected,     \
				  expected_);                               \
	} while (0)

#endif
