// SPDX-License-Identifier: BSD-2-Clause
#include <string.h>
#include "words.h"

int memcmp(const void *a, const void *b, size_t n)
{
	return compare(a, b, n, 0);
}
