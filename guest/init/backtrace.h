/* SPDX-License-Identifier: BSD-2-Clause */
/* The callers of a traced thread of a pure-capability program. */
#ifndef CAPIO_INIT_BACKTRACE_H
#define CAPIO_INIT_BACKTRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* One more than the host shows, which so knows that the stack goes on. */
#define BACKTRACE_MAX 17

struct backtrace {
	size_t depth;
	unsigned long long returns[BACKTRACE_MAX]; /* the innermost first */
};

/* Whether a traced thread's executable is pure-capability. */
bool is_purecap(pid_t thread);

/*
 * Follows the frame records from @frame, through any stopped thread of the same
 * process. For a hybrid program the trace is empty.
 */
void backtrace_take(struct backtrace *trace, pid_t stopped,
		    unsigned long frame);

#endif
