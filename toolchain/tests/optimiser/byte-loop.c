// SPDX-License-Identifier: BSD-2-Clause
// LLVM would turn these loops into memcpy, which keeps tags.
#include <cheriintrin.h>
#include <string.h>

#include "check.h"

typedef long __attribute__((may_alias)) word;

static void copy_bytes(char *restrict to, const char *restrict from,
		       size_t size)
{
	for (size_t i = 0; i < size; i++)
		to[i] = from[i];
}

static void copy_words(word *restrict to, const word *restrict from,
		       size_t size)
{
	for (size_t i = 0; i < size / sizeof(word); i++)
		to[i] = from[i];
}

static inline void check(size_t size)
{
	char object[3], *from[2] = { object, object }, *to[2];

	memcpy(to, from, size);
	CHECK(cheri_is_equal_exact(to[1], object));
	copy_bytes((char *)to, (char *)from, size);
	CHECK(cheri_is_equal_exact(to[1], cheri_tag_clear(object)));
	memmove(to, from, size);
	CHECK(cheri_is_equal_exact(to[1], object));
	copy_words((word *)to, (word *)from, size);
	CHECK(cheri_is_equal_exact(to[1], cheri_tag_clear(object)));
}

int main(void)
{
	check(32);
	check(OPAQUE(32));
}
