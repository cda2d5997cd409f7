/* SPDX-License-Identifier: BSD-2-Clause */
/* The layer's one lock, and waiting. All but enter() need the lock. */
#ifndef SOCKETS_TURNS_H
#define SOCKETS_TURNS_H

#include "signals.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Deadlines, on the clock of lwip_port_now() */
#define AT_ONCE	 0
#define FOR_EVER UINT64_MAX

/* Takes a timeout as poll() does. Needs no lock. */
uint64_t deadline_in(int milliseconds);
/* The same, as ppoll() does. May fail: -EINVAL. */
int deadline_after(const struct timespec *timeout, uint64_t *deadline);
/* Says how long it is until a deadline, and whether any time. Needs no lock. */
bool time_left(uint64_t deadline, struct timespec *left);

/* Locks. The thread's signals wait until it leaves. */
void enter(void);
/* Sends what was queued, unlocks, and returns @result as the C library would. */
ssize_t leave(ssize_t result);
/* The same two, with the signals in @mask blocked meanwhile, if there is one. */
void enter_with_mask(const sigset_t *mask, sigset_t *before);
ssize_t leave_with_mask(ssize_t result, const sigset_t *mask,
			const sigset_t *before);

/*
 * Returns 0 once @ready holds, or -ETIMEDOUT, or -EINTR. Lets go of the lock
 * meanwhile. Even with no time to wait, it looks at the card once.
 */
int wait_until(bool (*ready)(void *), void *argument, uint64_t deadline);

/* For a signal's handler: ends the sleep that its thread is in, or about to be. */
void interrupt_wait(void);

/* Says that something which a thread may be waiting for has happened. */
void note_change(void);
/* Wakes a thread whose wait is over, if there is one. */
void pass_turn(void);

/* Opens the card, unless it is open. Until then no thread polls. */
int start_polling(void);
/* Needs no lock. */
bool polling_started(void);
/* Polls the port, and sends the datagrams that were waiting for what has come. */
void poll_card(void);
/* Keeps the stack alive if threads stay away. Call it at a steady pace. */
void check_on_turns(void);

#endif
