/* SPDX-License-Identifier: BSD-2-Clause */
/* What poll() and select() have in common. */
#ifndef SOCKETS_POLL_H
#define SOCKETS_POLL_H

#include <poll.h>
#include <signal.h>
#include <stdint.h>

/* What poll() reports though nobody asked for it */
#define POLL_UNASKED (POLLERR | POLLHUP | POLLNVAL)

/*
 * ppoll(), on any mix of descriptors, and called without the lock. An entry
 * counts only for its own events and for @unasked.
 */
int poll_until(struct pollfd *entries, nfds_t count, short unasked,
	       uint64_t deadline, const sigset_t *mask);

#endif
