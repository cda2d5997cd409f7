// SPDX-License-Identifier: BSD-2-Clause
/*
 * For tests: a card whose ring is nearly always full. QEMU's sends each frame
 * the moment that it is given it.
 */
#include <capio/lwip.h>
#include <errno.h>

#define MILLISECONDS_A_FRAME 2

typeof(e1000e_send) __real_e1000e_send, __wrap_e1000e_send;

size_t __wrap_e1000e_send(struct e1000e *nic, const struct e1000e_frame *frames,
			  size_t count)
{
	static uint64_t next;
	size_t sent = 0;

	if (count && lwip_port_now() >= next) {
		sent = __real_e1000e_send(nic, frames, 1);
		next = lwip_port_now() + MILLISECONDS_A_FRAME;
	}
	errno = ENOBUFS;
	return sent;
}
