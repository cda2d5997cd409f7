// SPDX-License-Identifier: BSD-2-Clause
/*
 * The four functions that the compiler may call unasked. The C library's own
 * are chosen at start-up, from data that a compartment does not have.
 */
#include <stdint.h>
#include <string.h>

typedef uint64_t __attribute__((may_alias, aligned(1))) word;

void *memmove(void *to, const void *from, size_t size)
{
	const char *source = from;
	char *target = to;
	size_t at = 0;

	if ((uintptr_t)to - (uintptr_t)from < size) {
		while (size--)
			target[size] = source[size];
		return to;
	}
	for (; size - at >= sizeof(word); at += sizeof(word))
		*(word *)(target + at) = *(const word *)(source + at);
	for (; at < size; at++)
		target[at] = source[at];
	return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
	return memmove(to, from, size);
}

void *memset(void *to, int byte, size_t size)
{
	for (size_t at = 0; at < size; at++)
		((char *)to)[at] = byte;
	return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
	const unsigned char *a = left, *b = right;

	for (size_t at = 0; at < size; at++)
		if (a[at] != b[at])
			return a[at] - b[at];
	return 0;
}
