/* SPDX-License-Identifier: BSD-2-Clause */
/* The checks and fixtures that all the kernel's tests share. */
#ifndef TESTS_KERNEL_SUPPORT_H
#define TESTS_KERNEL_SUPPORT_H

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/types.h>

#include <capio/morello.h>

#include "../check.h"

#define PAGE		  4096
#define USER_END	  (1UL << 47)
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define CHECK_ERRNO(call, expected)           \
	do {                                  \
		CHECK_EQUAL(call, -1);        \
		CHECK_EQUAL(errno, expected); \
	} while (0)

/* @actual is tagged, and identical to @expected. */
#define CHECK_CAP(actual, expected) \
	check_cap(__FILE__, __LINE__, #actual, actual, expected)
void check_cap(const char *file, int line, const char *what,
	       const struct morello_cap *actual,
	       const struct morello_cap *expected);

/* @statement raises SIGSEGV with this si_code and si_addr. */
#define CHECK_FAULT(statement, code, address)                           \
	do {                                                            \
		catch_fault();                                          \
		if (!sigsetjmp(fault_return, 1)) {                      \
			statement;                                      \
			test_fail(__FILE__, __LINE__, "no fault in %s", \
				  #statement);                          \
		}                                                       \
		CHECK_EQUAL(fault.si_code, code);                       \
		CHECK_EQUAL(fault.si_addr, address);                    \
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

#endif /* TESTS_KERNEL_SUPPORT_H */
