// SPDX-License-Identifier: BSD-2-Clause
#include <string.h>

void *memccpy(void *restrict to, const void *restrict from, int c, size_t n)
{
	const char *last = memchr(from, c, n);

	if (last)
		n = last + 1 - (const char *)from;
	memcpy(to, from, n);
	return last ? (char *)to + n : NULL;
}
