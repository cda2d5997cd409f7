// SPDX-License-Identifier: BSD-2-Clause
/*
 * For tests: a card whose ring is nearly always full. QEMU's sends each frame
 * the moment that it is given it.
 */
#include <capio/lwip.h>
#include <errno.h>

#define MILLISECONDS_A_FRAME 2

typeof(capio_nic_send_counted) __real_capio_nic_send_counted,
	__wrap_capio_nic_send_counted;

size_t __wrap_capio_nic_send_counted(struct capio_nic *nic,
				     const struct capio_frame *frames,
				     size_t count)
{
	static uint64_t next;
	size_t sent = 0;

	if (count && lwip_port_now() >= next) {
		sent = __real_capio_nic_send_counted(nic, frames, 1);
		next = lwip_port_now() + MILLISECONDS_A_FRAME;
	}
	errno = ENOBUFS;
	return sent;
}
