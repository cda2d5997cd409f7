/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Which threads of a traced program have yet to exit. The main thread may be the
 * first to go, and the program then runs on without it.
 */
#ifndef CAPIO_INIT_THREADS_H
#define CAPIO_INIT_THREADS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct threads {
	pid_t leader;
	/* Those that reached their exit stop, and that /proc may still list. */
	pid_t *exiting;
	size_t count;
};

/* @thread was reaped, or its id has passed to a thread that called exec. */
void threads_forget(struct threads *threads, pid_t thread);

/* The oldest thread that is not exiting, or 0. */
pid_t threads_first_live(const struct threads *threads);

/*
 * @thread is at its exit stop, with the wait status @status. Returns whether the
 * program ends with it. Any other must go on at once, since a thread may be
 * waiting to join it, or to exec.
 */
bool threads_exit(struct threads *threads, pid_t thread, int status);

#endif
