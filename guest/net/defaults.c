// SPDX-License-Identifier: BSD-2-Clause
/* The parts of <capio/net.h> that a driver may leave out. */
#include "../libcapio/attached.h"

#include <capio/net.h>
#include <errno.h>
#include <string.h>

#define DEFAULT __attribute__((weak))

static struct capio_nic_counters counters;

/* What is lent in place of the card's own buffers. */
static struct capio_frame incoming, outgoing;
static enum {
	UNUSED,
	RESERVED,
	COMMITTED
} outgoing_state;

DEFAULT struct capio *capio_nic_capio(const struct capio_nic *nic)
{
	(void)nic;
	return capio_last_attached;
}

DEFAULT struct capio_handler *capio_nic_install_handler(struct capio_nic *nic)
{
	(void)nic;
	capio_fail(
		EOPNOTSUPP,
		"the driver has no interrupt handler: define capio_nic_install_handler()");
	return NULL;
}

DEFAULT const struct capio_nic_counters *capio_nic_counters(
	const struct capio_nic *nic)
{
	(void)nic;
	return &counters;
}

DEFAULT size_t capio_nic_receive_counted(struct capio_nic *nic,
					 struct capio_frame *frames,
					 size_t room)
{
	size_t count = capio_nic_receive(nic, frames, room);

	counters.received += count;
	return count;
}

DEFAULT size_t capio_nic_send_counted(struct capio_nic *nic,
				      const struct capio_frame *frames,
				      size_t count)
{
	size_t sent = capio_nic_send(nic, frames, count);

	counters.sent += sent;
	counters.ring_full += sent < count;
	return sent;
}

DEFAULT bool capio_nic_take(struct capio_nic *nic, struct capio_frame *frame)
{
	return capio_nic_receive_counted(nic, frame, 1);
}

DEFAULT void capio_nic_refill(struct capio_nic *nic)
{
	(void)nic;
}

static bool lend(struct capio_span *span, struct capio_frame *frame)
{
	capio_io_from_memory(span->data, frame->data, frame->length);
	span->size = frame->length;
	return true;
}

DEFAULT bool capio_nic_borrow(struct capio_nic *nic, struct capio_span *packet)
{
	while (capio_nic_pending(nic)) {
		if (capio_nic_take(nic, &incoming))
			return lend(packet, &incoming);
		capio_nic_refill(nic);
	}
	return false;
}

DEFAULT bool capio_nic_reserve(struct capio_nic *nic, size_t size,
			       struct capio_span *room)
{
	if (!capio_nic_flush(nic)) {
		errno = ENOBUFS;
		return false;
	}
	outgoing_state = UNUSED;
	if (size > CAPIO_MAX_FRAME) {
		errno = EMSGSIZE;
		return false;
	}
	memset(outgoing.data, 0, size);
	outgoing.length = size;
	outgoing_state = RESERVED;
	return lend(room, &outgoing);
}

DEFAULT void capio_nic_commit(struct capio_nic *nic)
{
	if (outgoing_state == RESERVED)
		outgoing_state = COMMITTED;
	capio_nic_flush(nic);
}

DEFAULT bool capio_nic_flush(struct capio_nic *nic)
{
	if (outgoing_state == COMMITTED &&
	    capio_nic_send_counted(nic, &outgoing, 1))
		outgoing_state = UNUSED;
	return outgoing_state != COMMITTED;
}
