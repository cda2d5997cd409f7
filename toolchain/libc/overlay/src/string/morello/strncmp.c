// SPDX-License-Identifier: BSD-2-Clause
#include <string.h>
#include "words.h"

int strncmp(const char *a, const char *b, size_t n)
{
	return compare((const void *)a, (const void *)b, n, 1);
}
