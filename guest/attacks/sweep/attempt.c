// SPDX-License-Identifier: BSD-2-Clause
#include "attempt.h"

#include <err.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

static _Thread_local sigjmp_buf recovery;
static _Thread_local volatile sig_atomic_t attempting, fault;

/* Jumping out, with no mask to restore, saves the system call to return. */
static void on_fault(int signo, siginfo_t *info, void *context)
{
	(void)context;
	if (!attempting) {
		signal(signo, SIG_DFL);
		return;
	}
	fault = signo == SIGBUS ? ATTEMPT_BUS_ERROR : info->si_code;
	siglongjmp(recovery, 1);
}

void attempt_init(void)
{
	/*
	 * A signal frame holds capabilities, and an emulator watches every store
	 * to a page that has any. So keep frames off the program's own stack.
	 */
	static char frames[1 << 16] __attribute__((aligned(4096)));
	const stack_t stack = { .ss_sp = frames, .ss_size = sizeof(frames) };
	const struct sigaction action = {
		.sa_sigaction = on_fault,
		.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK,
	};

	if (sigaltstack(&stack, NULL) || sigaction(SIGSEGV, &action, NULL) ||
	    sigaction(SIGBUS, &action, NULL))
		err(EXIT_FAILURE, "cannot catch faults");
}

#define DEFINE_TRANSFER(bits)                                               \
	static void transfer##bits(const struct morello_cap *cap,           \
				   uint64_t address, bool store,            \
				   uint64_t *value)                         \
	{                                                                   \
		volatile uint##bits##_t *pointer = (void *)address;         \
		uint64_t offset = cap ? address - morello_address(cap) : 0; \
                                                                            \
		if (cap && store)                                           \
			morello_store##bits(cap, offset, *value);           \
		else if (cap)                                               \
			*value = morello_load##bits(cap, offset);           \
		else if (store)                                             \
			*pointer = *value;                                  \
		else                                                        \
			*value = *pointer;                                  \
	}

DEFINE_TRANSFER(8)
DEFINE_TRANSFER(16)
DEFINE_TRANSFER(32)
DEFINE_TRANSFER(64)

static int attempt(const struct morello_cap *cap, uint64_t address,
		   unsigned int size, bool store, uint64_t *value)
{
	static typeof(transfer8) *const by_size[] = {
		[1] = transfer8,
		[2] = transfer16,
		[4] = transfer32,
		[8] = transfer64,
	};

	fault = 0;
	if (!sigsetjmp(recovery, 0)) {
		attempting = true;
		by_size[size](cap, address, store, value);
	}
	attempting = false;
	return fault;
}

int attempt_load(const struct morello_cap *cap, uint64_t address,
		 unsigned int size, uint64_t *value)
{
	return attempt(cap, address, size, false, value);
}

int attempt_store(const struct morello_cap *cap, uint64_t address,
		  unsigned int size, uint64_t value)
{
	return attempt(cap, address, size, true, &value);
}
