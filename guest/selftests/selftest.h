/* SPDX-License-Identifier: BSD-2-Clause */
/* Declaring a test, checking, and the few fixtures that all topics share. */
#ifndef SELFTEST_H
#define SELFTEST_H

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/types.h>

#include <capio/morello.h>

#define PAGE		  4096
#define USER_END	  (1UL << 47)
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

struct test {
	const char *name;
	void (*run)(void);
};

/* Each test runs in a process of its own, and ends at its first failure. */
#define TEST(name)                                                          \
	static void name(void);                                             \
	static const struct test test_##name                                \
		__attribute__((used, retain, section("tests"))) = { #name,  \
								    name }; \
	static void name(void)

_Noreturn void fail(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#define CHECK(condition)         \
	((condition) ? (void)0 : \
		       fail(__FILE__, __LINE__, "expected %s", #condition))

#define CHECK_EQ(actual, expected)                                            \
	do {                                                                  \
		long actual_ = (long)(actual), expected_ = (long)(expected);  \
		if (actual_ != expected_)                                     \
			fail(__FILE__, __LINE__, "%s is %#lx, expected %#lx", \
			     #actual, actual_, expected_);                    \
	} while (0)

#define CHECK_ERRNO(call, expected)        \
	do {                               \
		CHECK_EQ(call, -1);        \
		CHECK_EQ(errno, expected); \
	} while (0)

/* @actual is tagged, and identical to @expected. */
#define CHECK_CAP(actual, expected) \
	check_cap(__FILE__, __LINE__, #actual, actual, expected)
void check_cap(const char *file, int line, const char *what,
	       const struct morello_cap *actual,
	       const struct morello_cap *expected);

/* @statement raises SIGSEGV with this si_code and si_addr. */
#define CHECK_FAULT(statement, code, address)                      \
	do {                                                       \
		catch_fault();                                     \
		if (!sigsetjmp(fault_return, 1)) {                 \
			statement;                                 \
			fail(__FILE__, __LINE__, "no fault in %s", \
			     #statement);                          \
		}                                                  \
		CHECK_EQ(fault.si_code, code);                     \
		CHECK_EQ(fault.si_addr, address);                  \
	} while (0)
extern sigjmp_buf fault_return;
extern siginfo_t fault;
void catch_fault(void);

/* A capability for [@base, @base + @length), from DDC. */
void make_cap(struct morello_cap *cap, const void *base, size_t length);
/* One of many distinct capabilities that point at nothing in particular. */
void make_sample(struct morello_cap *cap, unsigned int n);
void seal_as_sentry(struct morello_cap *cap);

void on_signal(int signal, void (*handler)(int, siginfo_t *, void *),
	       int flags);
/* Readable and writable pages. @fd is -1 for anonymous ones. */
void *map_pages(size_t count, int flags, int fd);
/* A file of one page of zeros. */
int make_file(void);
/* Waits, and returns the exit status or minus the fatal signal. */
int wait_for(pid_t child);

#endif /* SELFTEST_H */
