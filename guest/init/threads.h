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

/* Whether @task is a thread of the program, and not of a process that it made. */
bool threads_include(const struct threads *threads, pid_t task);

/* Whether we trace any process but the program. */
bool threads_have_children(const struct threads *threads);

/* Lets every thread that is at a ptrace stop go on. */
void threads_continue(const struct threads *threads);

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
