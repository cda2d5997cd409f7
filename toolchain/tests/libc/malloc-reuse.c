// SPDX-License-Identifier: BSD-2-Clause
/* The allocator neither reads nor writes a block, live or freed. */
// FLAGS: -fno-builtin
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include "capabilities.h"

static long peak_kilobytes(void)
{
	struct rusage usage;

	CHECK(!getrusage(RUSAGE_SELF, &usage));
	return usage.ru_maxrss;
}

static void churn(void)
{
	static unsigned char *blocks[512];

	for (int round = 0; round < 20000; round++) {
		size_t i = rand() % COUNT(blocks),
		       size = 1 + rand() % (16 << rand() % 10);
		unsigned char *p = blocks[i];

		if (p) {
			CHECK(p[0] == i % 251 &&
			      p[cheri_length_get(p) - 1] == i % 251);
			free(p);
		}
		p = blocks[i] = malloc(size);
		for (size_t at = 0; at + 16 <= size && at < 64; at += 16)
			CHECK(!cheri_tag_get(*(void **)(p + at)));
		memset(p, i % 251, size);
	}
}

/* A slab that one size leaves is there for the next. */
static void change_sizes(void)
{
	long before = peak_kilobytes();

	for (size_t size = 512; size < 65536; size += size / 3) {
		void **list = NULL, **node;

		for (size_t total = 0; total < 2 << 20; total += size) {
			node = memset(malloc(size), 1, size);
			*node = list;
			list = node;
		}
		while ((node = list)) {
			list = *node;
			free(node);
		}
	}
	CHECK(peak_kilobytes() - before < 12 << 10);
}

int main(void)
{
	char *p = memset(malloc(32), 7, 32), *neighbour = malloc(32), *a, *b;

	free(OPAQUE(p));
	CHECK(p[0] == 7 && !memcmp(p, p + 1, 31));
	memset(p, 0xff, 32);
	a = malloc(32);
	b = malloc(32);
	CHECK(a == p && b != p && b != neighbour && cheri_tag_get(b));
	churn();
	change_sizes();
}
