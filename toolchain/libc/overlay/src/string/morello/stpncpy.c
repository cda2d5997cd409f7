// SPDX-License-Identifier: BSD-2-Clause
#include <string.h>

char *__stpncpy(char *restrict to, const char *restrict from, size_t size)
{
	size_t length = strnlen(from, size);

	memcpy(to, from, length);
	return memset(to + length, 0, size - length);
}
weak_alias(__stpncpy, stpncpy);
