// SPDX-License-Identifier: BSD-2-Clause
#include <string.h>
#include "words.h"

/* @n may exceed the object, as long as @c is found within it. */
void *memchr(const void *s, int c, size_t n)
{
	const unsigned char *p = s, wanted = c;

	while (n) {
		size_t words = smaller(n, readable(p)) / WORD;

		for (n -= words * WORD; words; words--, p += WORD) {
			uint64_t marks =
				mark_zero(word_at(p) ^ wanted * EACH_BYTE);

			if (marks)
				return (void *)(p + first_marked(marks));
		}
		for (size_t i = 0; i < WORD && n; i++, n--, p++)
			if (*p == wanted)
				return (void *)p;
	}
	return NULL;
}
