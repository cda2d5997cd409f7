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

/* LLVM would drop a store of what was just loaded, and the tag would stay. */
__attribute__((noinline)) void rewrite(char **slots)
{
	unsigned char *bytes = (unsigned char *)slots;

	bytes[0] = bytes[0];
	bytes[16] |= 0;
	((word *)slots)[5] += 0;
}

int main(void)
{
	char *slots[] = { "a", "b", "c" };

	rewrite(slots);
	for (int i = 0; i < 3; i++)
		CHECK(!cheri_tag_get(slots[i]));
	check(32);
	check(OPAQUE(32));
}
