// SPDX-License-Identifier: BSD-2-Clause
/* Keeps the CPU in the interrupt. It does end, so that its control can be seen. */
#include <capio/interrupt-types.h>

uint64_t linger(volatile uint32_t *icr)
{
#pragma nounroll
	for (int i = 0; i <= CAPIO_HANDLER_LENGTH * CAPIO_HANDLER_RUNS; i++)
		(void)*icr;
	return 1;
}
