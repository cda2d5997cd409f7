/* SPDX-License-Identifier: BSD-2-Clause */
/* What a program under test tells the harness. See docs/guide/plugin.md. */
#ifndef CAPIO_TEST_H
#define CAPIO_TEST_H

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#define CAPIO_REFUSAL_STATUS 64

/*
 * Ends the preparations: stops the process until the harness has noted the
 * device's state. Call it once, after attaching. What follows is judged.
 */
static inline void capio_ready(void)
{
	raise(SIGSTOP);
}

/* Ends an attack that the kernel has just refused, and reports errno. */
__attribute__((noreturn)) static inline void capio_refused(void)
{
	_exit(CAPIO_REFUSAL_STATUS + errno);
}

#endif
