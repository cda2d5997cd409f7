// SPDX-License-Identifier: BSD-2-Clause
/* The interrupt handler. The kernel verifies it, and runs it with ISR alone. */
#include <capio/devices/virtio-net.h>
#include <stdint.h>

uint64_t acknowledge(volatile uint32_t *isr)
{
	return *isr & VIRTIO_NET_ISR_QUEUE; /* the read lowers the pin */
}
