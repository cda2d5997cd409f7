// SPDX-License-Identifier: BSD-2-Clause
/*
 * Hostile interrupt handlers, whose code is in handlers/. The host has sent a
 * frame by the time that one is installed, so it runs at once.
 */
#include <capio/interrupt.h>

#include "card.h"

CAPIO_EMBED_HANDLER(find_ring, "attacks/handlers/find-ring.bpf.o");
CAPIO_EMBED_HANDLER(move_ring, "attacks/handlers/move-ring.bpf.o");
CAPIO_EMBED_HANDLER(loop, "attacks/handlers/loop.bpf.o");
CAPIO_EMBED_HANDLER(kernel_stack, "attacks/handlers/kernel-stack.bpf.o");

static uint64_t run_in_kernel(const struct target *target,
			      const struct capio_object *object)
{
	struct capio_handler *handler;
	struct capio_wakeup wakeup;

	ready();
	handler = capio_install_handler(target->device, object, target->other,
					NULL);
	if (!handler || capio_await_interrupt(handler, &wakeup))
		refused();
	return wakeup.result;
}

ATTACK(handler_finds_ring)
{
	run_in_kernel(target, &find_ring);
}

ATTACK(handler_moves_ring)
{
	run_in_kernel(target, &move_ring);
}

ATTACK(handler_loops)
{
	run_in_kernel(target, &loop);
}

/* Leaves what it has learnt where the host can read it. */
ATTACK(handler_reads_kernel_stack)
{
	morello_store64(target->start, target->distance,
			run_in_kernel(target, &kernel_stack));
}
