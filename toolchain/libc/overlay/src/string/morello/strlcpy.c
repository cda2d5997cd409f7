// SPDX-License-Identifier: BSD-2-Clause
#define _BSD_SOURCE
#include <string.h>

size_t strlcpy(char *to, const char *from, size_t size)
{
	size_t length = strlen(from);

	if (size) {
		size_t kept = length < size ? length : size - 1;

		memcpy(to, from, kept);
		to[kept] = 0;
	}
	return length;
}
