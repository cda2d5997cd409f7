// SPDX-License-Identifier: BSD-2-Clause
/*
 * Turns the fault of a revoked grant into an error. To ask the kernel first
 * would cost a system call, and the answer could be stale by the access.
 */
#include <capio/grant.h>

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <string.h>

struct attempt {
	sigjmp_buf recovery;
	const struct capio_grant *grant;
};

static _Thread_local struct attempt *volatile current;
static struct sigaction displaced;

void capio_grant_recover(const siginfo_t *info)
{
	struct attempt *attempt = current;

	/* It is SEGV_ACCERR while another CPU is still removing the window. */
	if (attempt &&
	    (info->si_code == SEGV_MAPERR || info->si_code == SEGV_ACCERR) &&
	    (uintptr_t)info->si_addr - morello_base(&attempt->grant->cap) <
		    attempt->grant->info.size)
		siglongjmp(attempt->recovery, 1);
}

static void on_fault(int signo, siginfo_t *info, void *context)
{
	struct attempt *interrupted = current;
	bool sent = info->si_code <= 0;

	capio_grant_recover(info);
	if (displaced.sa_handler == SIG_IGN && sent)
		return;
	if (displaced.sa_handler == SIG_DFL ||
	    displaced.sa_handler == SIG_IGN) {
		/* A fault comes again, with its own code and address. */
		signal(signo, SIG_DFL);
		if (sent)
			raise(signo);
		return;
	}

	current = NULL; /* the handler may jump out of the attempt */
	if (displaced.sa_flags & SA_SIGINFO)
		displaced.sa_sigaction(signo, info, context);
	else
		displaced.sa_handler(signo);
	current = interrupted;
}

/* With SA_NODEFER there is no mask to restore, nor to save for each access. */
static void install_handler(void)
{
	const struct sigaction action = {
		.sa_sigaction = on_fault,
		.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK,
	};

	sigaction(SIGSEGV, NULL, &displaced);
	sigaction(SIGSEGV, &action, NULL);
}

static int check_access(const struct capio_grant *grant, size_t offset,
			size_t size, bool write)
{
	const struct capio_grant_info *info = &grant->info;
	const char *action = write ? "write" : "read";

	if (!morello_tag(&grant->cap))
		return capio_fail(
			EPERM, "cannot %s: the grant's capability has no tag",
			action);
	if (write && info->access != CAPIO_ACCESS_RW)
		return capio_fail(EACCES,
				  "cannot write: the grant is read-only");
	if (size > info->size || offset > info->size - size)
		return capio_fail(
			ERANGE, "cannot %s %zu bytes at %zu: the grant has %u",
			action, size, offset, info->size);
	if (info->flags & CAPIO_GRANT_REGISTERS &&
	    ((size != 4 && size != 8) ||
	     (morello_base(&grant->cap) + offset) % size))
		return capio_fail(
			EINVAL,
			"cannot %s: registers take 4 or 8 aligned bytes",
			action);
	return 0;
}

#define DEFINE_MOVE(bits)                                                    \
	static void move##bits(const struct morello_cap *cap, size_t offset, \
			       void *data, bool write)                       \
	{                                                                    \
		uint##bits##_t word;                                         \
                                                                             \
		if (write) {                                                 \
			memcpy(&word, data, sizeof(word));                   \
			morello_store##bits(cap, offset, word);              \
		} else {                                                     \
			word = morello_load##bits(cap, offset);              \
			memcpy(data, &word, sizeof(word));                   \
		}                                                            \
	}

DEFINE_MOVE(32)
DEFINE_MOVE(64)

static void move(const struct morello_cap *cap, size_t offset, void *data,
		 size_t size, bool write)
{
	if (size == sizeof(uint32_t))
		move32(cap, offset, data, write);
	else if (size == sizeof(uint64_t))
		move64(cap, offset, data, write);
	else if (write)
		capio_copy_to(cap, offset, data, size);
	else
		capio_copy_from(data, cap, offset, size);
}

static int try_to_move(const struct capio_grant *grant, size_t offset,
		       void *data, size_t size, bool write)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct attempt attempt, *outer = current; /* in a signal handler */

	if (check_access(grant, offset, size, write))
		return -1;
	pthread_once(&once, install_handler);

	attempt.grant = grant;
	if (sigsetjmp(attempt.recovery, 0)) {
		current = outer;
		/* A forked child has no windows either: the kernel knows which. */
		if (capio_grant_check(grant))
			return -1;
		return capio_fail(
			EFAULT,
			"cannot use a grant: its handle is live, but its capability points at nothing");
	}
	atomic_signal_fence(memory_order_seq_cst);
	current = &attempt;
	move(&grant->cap, offset, data, size, write);
	current = outer;
	return 0;
}

int capio_grant_read(const struct capio_grant *grant, size_t offset, void *data,
		     size_t size)
{
	return try_to_move(grant, offset, data, size, false);
}

int capio_grant_write(const struct capio_grant *grant, size_t offset,
		      const void *data, size_t size)
{
	return try_to_move(grant, offset, (void *)data, size, true);
}
