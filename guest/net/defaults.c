// SPDX-License-Identifier: BSD-2-Clause
/* The parts of <capio/net.h> that a driver may leave out. */
#include "../libcapio/attached.h"

#include <capio/net.h>
#include <errno.h>

#define DEFAULT __attribute__((weak))

static struct capio_nic_counters counters;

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
