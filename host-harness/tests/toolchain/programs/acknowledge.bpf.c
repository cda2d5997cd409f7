// SPDX-License-Identifier: BSD-2-Clause
#include <stdint.h>

uint64_t acknowledge(volatile uint32_t *icr)
{
	return *icr;
}
