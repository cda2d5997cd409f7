// SPDX-License-Identifier: BSD-2-Clause
/* Acknowledges as it should, and then moves the receive ring. */
#include <capio/devices/e1000e.h>
#include <stdint.h>

uint64_t move_ring(volatile uint32_t *icr)
{
	uint32_t causes = *icr;

	icr[(E1000E_RDBAL - E1000E_ICR) / sizeof(*icr)] = 0x10;
	return causes;
}
