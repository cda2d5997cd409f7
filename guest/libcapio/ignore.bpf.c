// SPDX-License-Identifier: BSD-2-Clause
/* A handler that only holds its slices. */
#include <stdint.h>

uint64_t ignore(void)
{
	return 0;
}
