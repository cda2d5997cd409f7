// SPDX-License-Identifier: BSD-2-Clause
/* The card's buffers as loans for a compartment, which allow one thing each. */
#include "queues.h"

#include <sys/param.h>

static bool lend(struct morello_cap *loan, size_t size, uint32_t permission)
{
	return morello_derive(loan, loan, morello_address(loan), size,
			      permission | MORELLO_PERM_GLOBAL);
}

bool e1000e_take_in_place(struct e1000e *nic, struct morello_cap *frame)
{
	const struct rx_descriptor *from;
	size_t length;

	if (!e1000e_pending(nic) || !(from = e1000e_dequeue(nic, &length)))
		return false;
	capio_io_to_cap(frame, from->buffer);
	return lend(frame, length, MORELLO_PERM_LOAD);
}

bool e1000e_room(struct e1000e *nic, struct morello_cap *room)
{
	struct capio_span span;

	if (!e1000e_reserve(nic, E1000E_MAX_FRAME, &span))
		return false;
	capio_io_to_cap(room, span.data);
	return lend(room, span.size, MORELLO_PERM_STORE);
}

int e1000e_send_in_place(struct e1000e *nic, size_t length)
{
	struct capio_span unused;

	if (length > E1000E_MAX_FRAME)
		return capio_fail(EMSGSIZE, "e1000e: cannot send %zu bytes",
				  length);
	/* Room that nobody asked for holds an older frame. */
	if (nic->tx.reserved < MAX(length, 1) &&
	    !e1000e_reserve(nic, length, &unused))
		return capio_fail(ENOBUFS, "e1000e: the ring is full");
	e1000e_enqueue(nic, length);
	e1000e_flush(nic);
	return 0;
}
