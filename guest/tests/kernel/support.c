// SPDX-License-Identifier: BSD-2-Clause
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

sigjmp_buf fault_return;
siginfo_t fault;

void check_cap(const char *file, int line, const char *what,
	       const struct morello_cap *actual,
	       const struct morello_cap *expected)
{
	if (!morello_tag(actual) || !morello_equal(actual, expected))
		test_fail(file, line,
			  "%s is %d:%016lx:%016lx, expected 1:%016lx:%016lx",
			  what, morello_tag(actual), actual->bits[1],
			  actual->bits[0], expected->bits[1],
			  expected->bits[0]);
}

void on_signal(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
	struct sigaction action = { .sa_sigaction = handler,
				    .sa_flags = SA_SIGINFO | flags };

	CHECK_EQUAL(sigaction(signal, &action, NULL), 0);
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
	CHECK_EQUAL(ftruncate(fd, PAGE), 0);
	return fd;
}

int wait_for(pid_t child)
{
	int status;

	CHECK_EQUAL(waitpid(child, &status, 0), child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}
