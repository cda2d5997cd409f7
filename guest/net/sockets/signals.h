/* SPDX-License-Identifier: BSD-2-Clause */
/* A signal waits until its thread has left the layer, as it does for the kernel. */
#ifndef SOCKETS_SIGNALS_H
#define SOCKETS_SIGNALS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct signal_state {
	volatile bool in_layer;
	_Atomic uint64_t deferred; /* bit 0 is signal 1 */
};

extern __thread struct signal_state signal_state;

void deliver_deferred_signals(void);
/* Whether every deferred signal has SA_RESTART. */
bool deferred_signals_restart(void);
/* From now on, a signal that ends the program first drains its connections. */
void catch_fatal_signals(void);

static inline bool signal_is_deferred(void)
{
	return atomic_load_explicit(&signal_state.deferred,
				    memory_order_relaxed);
}

static inline void defer_signals(void)
{
	signal_state.in_layer = true;
}

static inline void allow_signals(void)
{
	signal_state.in_layer = false;
	atomic_signal_fence(memory_order_seq_cst);
	if (signal_is_deferred())
		deliver_deferred_signals();
}

#endif
