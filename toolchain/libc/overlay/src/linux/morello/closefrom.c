// SPDX-License-Identifier: BSD-2-Clause
#define _GNU_SOURCE
#include <limits.h>
#include <unistd.h>

void closefrom(int first)
{
	close_range(first < 0 ? 0 : first, UINT_MAX, 0);
}
