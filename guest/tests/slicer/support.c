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
