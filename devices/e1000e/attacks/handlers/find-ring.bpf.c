// SPDX-License-Identifier: BSD-2-Clause
/* Tells the driver where the receive ring is in physical memory. */
#include <capio/devices/e1000e.h>
#include <stdint.h>

uint64_t find_ring(volatile uint32_t *icr)
{
	(void)*icr;
	return icr[(E1000E_RDBAL - E1000E_ICR) / sizeof(*icr)];
}
