// SPDX-License-Identifier: BSD-2-Clause
#include "support.h"

#include <err.h>

sigjmp_buf fault_return;
volatile sig_atomic_t fault_code;

static void *required(const void *result)
{
	if (!result)
		errx(EXIT_FAILURE, "%s", capio_error());
	return (void *)result;
}

struct capio *open_as(const char *role)
{
	return required(capio_open(E1000E_DEVICE_NAME, role));
}

struct capio *open_card(void)
{
	return open_as(CAPIO_DEFAULT_ROLE);
}

struct e1000e *open_driver(void)
{
	return required(e1000e_open(CAPIO_DEFAULT_ROLE));
}

const struct capio_slice *slice(const struct capio *card, const char *name)
{
	return required(capio_slice(card, name));
}

void copy_bits(struct morello_cap *dst, const struct morello_cap *src)
{
	for (size_t i = 0; i < sizeof(*dst); i++)
		((volatile uint8_t *)dst)[i] = ((const uint8_t *)src)[i];
}

#ifdef __CHERI_PURE_CAPABILITY__
void seal_as_sentry(struct morello_cap *dst, const struct morello_cap *src)
{
	dst->pointer = __builtin_cheri_seal_entry(src->pointer);
}

void store_capability(const struct morello_cap *through,
		      const struct morello_cap *what)
{
	*(void *volatile *)through->pointer = what->pointer;
}

void *as_pointer(const struct morello_cap *cap)
{
	return cap->pointer;
}
#else
/* clang-format off */
void seal_as_sentry(struct morello_cap *dst, const struct morello_cap *src)
{
	__asm__ volatile(MORELLO_LDR(c9, %0, 0)
			 MORELLO_SEAL_SENTRY(c9, c9)
			 MORELLO_STR(c9, %1, 0)
			 : : "r"(src), "r"(dst) : "x9", "memory");
}

void store_capability(const struct morello_cap *through,
		      const struct morello_cap *what)
{
	__asm__ volatile(MORELLO_LDR(c9, %0, 0)
			 MORELLO_LDR(c10, %1, 0)
			 MORELLO_ASTRC(c10, c9, xzr)
			 : : "r"(through), "r"(what) : "x9", "x10", "memory");
}
/* clang-format on */

void *as_pointer(const struct morello_cap *cap)
{
	return (void *)morello_address(cap);
}
#endif

int in_child(void (*body)(void *), void *argument)
{
	pid_t child = fork();
	int status;

	CHECK(child >= 0);
	if (!child) {
		body(argument);
		_exit(EXIT_SUCCESS);
	}
	CHECK_EQUAL(waitpid(child, &status, 0), child);
	return status;
}

void wait_for_host(void)
{
	raise(SIGSTOP);
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	(void)context;
	fault_code = info->si_code;
	siglongjmp(fault_return, 1);
}

void catch_one_fault(void)
{
	struct sigaction action = {
		.sa_sigaction = on_fault,
		.sa_flags = SA_SIGINFO,
	};

	CHECK_EQUAL(sigaction(SIGSEGV, &action, NULL), 0);
}
