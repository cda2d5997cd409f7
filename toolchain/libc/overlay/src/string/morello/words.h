/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Reading strings a word at a time. A word may hold bytes past the string's
 * end, but it must be within the bounds, and in a page that the string is in.
 * So each function takes the words that are safe, then up to a word's bytes
 * one by one, which either ends the string, faults, or reaches the next page.
 */
#include "capability.h"

#define WORD	      sizeof(uint64_t)
#define SMALLEST_PAGE 4096
#define EACH_BYTE     0x0101010101010101

static inline size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* The bytes at @p that can be read, if the first can. */
static inline size_t readable(const void *p)
{
	return smaller(bytes_left(p),
		       SMALLEST_PAGE - cheri_address_get(p) % SMALLEST_PAGE);
}

static inline uint64_t word_at(const void *p)
{
	typedef uint64_t __attribute__((may_alias, aligned(1))) unaligned;

	return *(const unaligned *)p;
}

/* Marks the first byte that is zero, and perhaps some after it. */
static inline uint64_t mark_zero(uint64_t word)
{
	return (word - EACH_BYTE) & ~(word | 0x7f * EACH_BYTE);
}

static inline size_t first_marked(uint64_t marks)
{
	return __builtin_ctzl(marks) / 8;
}

/* The first byte of @p that is @c or, with @or_nul, zero. There must be one. */
static inline const unsigned char *scan(const unsigned char *p, unsigned char c,
					int or_nul)
{
	for (;;) {
		for (size_t words = readable(p) / WORD; words;
		     words--, p += WORD) {
			uint64_t word = word_at(p);
			uint64_t marks = mark_zero(word ^ c * EACH_BYTE) |
					 (or_nul ? mark_zero(word) : 0);

			if (marks)
				return p + first_marked(marks);
		}
		for (size_t i = 0; i < WORD; i++, p++)
			if (*p == c || (or_nul && !*p))
				return p;
	}
}

/* Compares up to @n bytes. With @until_nul, a zero in both ends them. */
static inline int compare(const unsigned char *a, const unsigned char *b,
			  size_t n, int until_nul)
{
	for (;;) {
		size_t words =
			n < WORD ?
				0 :
				smaller(n, smaller(readable(a), readable(b))) /
					WORD;

		for (n -= words * WORD; words; words--, a += WORD, b += WORD) {
			uint64_t word = word_at(a);
			uint64_t marks = (word ^ word_at(b)) |
					 (until_nul ? mark_zero(word) : 0);

			if (marks)
				return a[first_marked(marks)] -
				       b[first_marked(marks)];
		}
		for (size_t i = 0; i < WORD; i++, n--, a++, b++) {
			if (!n)
				return 0;
			if (*a != *b || (until_nul && !*a))
				return *a - *b;
		}
	}
}
