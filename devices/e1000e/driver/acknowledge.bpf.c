// SPDX-License-Identifier: BSD-2-Clause
/* The e1000e's first-level interrupt handler. */
#include <capio/devices/e1000e.h>
#include <stdint.h>

/* Reading the causes clears them. Only a frame is worth waking the driver for. */
uint64_t acknowledge(volatile uint32_t *icr)
{
	return *icr & E1000E_ICR_RXT0;
}
