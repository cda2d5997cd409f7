/* SPDX-License-Identifier: BSD-2-Clause */
/* The stack ends with its program, so the program's end waits for the stack. */
#ifndef SOCKETS_EXIT_H
#define SOCKETS_EXIT_H

#include <stdbool.h>

/* From now on the program's end waits. Needs the lock, and may fail: -EINVAL. */
int prepare_for_exit(void);

/*
 * Closes every connection, and waits until the peers have what was sent. False
 * if one has not. It keeps the lock, so other threads stop at their next call.
 */
bool drain_for_exit(void);

/* Whether this thread has a stack to wait for. Needs no lock. */
bool can_drain(void);

/*
 * As drain_for_exit(), but it closes nothing until the peers have what was sent.
 * If they have not, it fails and the sockets stay as they were. Takes the lock,
 * and lets go of it.
 */
int drain_for_exec(void);

#endif
