// SPDX-License-Identifier: BSD-2-Clause
#include <stdint.h>

uint64_t acknowledge(volatile uint32_t *causes, volatile uint32_t *ack)
{
	uint32_t pending = *causes;

	*ack = pending;
	return pending;
}
