// SPDX-License-Identifier: BSD-2-Clause
/* Each block has its own bounds, and none of the allocator's authority. */
// FLAGS: -fno-builtin
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include "capabilities.h"

static void check_block(char *p, size_t size, size_t alignment)
{
	CHECK(cheri_tag_get(p));
	CHECK_EQUAL(cheri_offset_get(p), 0);
	CHECK_EQUAL(cheri_length_get(p), cheri_representable_length(size));
	CHECK_EQUAL(malloc_usable_size(p), cheri_length_get(p));
	CHECK_EQUAL(cheri_address_get(p) % alignment, 0);
	CHECK(!HAS(p, VMEM | EXECUTE));
	if (size)
		p[0] = p[cheri_length_get(p) - 1] = 1;
}

static void sizes(void)
{
	for (size_t size = 0; size < 40 << 20; size += 1 + size / 9) {
		char *a = malloc(size), *b = malloc(size);

		check_block(a, size, 16);
		check_block(b, size, 16);
		CHECK(a != b && !covers(a, b) && !covers(b, a));
		free(a);
		free(b);
	}
}

static void alignments(void)
{
	static const size_t sizes[] = { 0, 1, 48, 5000, 100001, 300000 };
	void *p, *q;

	for (size_t alignment = 16; alignment <= 1 << 21; alignment *= 2) {
		for (size_t i = 0; i < COUNT(sizes); i++) {
			p = aligned_alloc(alignment, sizes[i]);
			CHECK(!posix_memalign(&q, alignment, sizes[i]));
			check_block(p, sizes[i], alignment);
			check_block(q, sizes[i], alignment);
			free(p);
			free(q);
		}
	}
	CHECK(!aligned_alloc(OPAQUE(24), 8) && errno == EINVAL);
	/* Much code takes a pointer to be 8 bytes. */
	CHECK(!posix_memalign(&p, 8, 8));
	check_block(p, 8, 16);
}

static void zeroes(size_t size)
{
	char *p = memset(malloc(size), 0xff, size);

	free(p);
	p = calloc(size, 1);
	CHECK(!p[0] && !memcmp(p, p + 1, cheri_length_get(p) - 1));
	free(p);
}

static void growth(void)
{
	static int target;
	void **p = NULL;
	size_t count = 0, next;

	for (next = 1; next < 1 << 21; count = next, next += 1 + next / 2) {
		p = realloc(p, next * sizeof(*p));
		CHECK_EQUAL(cheri_length_get(p),
			    cheri_representable_length(next * sizeof(*p)));
		if (count) {
			CHECK_SAME(p[0], &target);
			CHECK_SAME(p[count - 1], &target);
		}
		p[0] = p[next - 1] = &target;
	}
	for (; count; count /= 3) {
		p = realloc(p, count * sizeof(*p));
		CHECK_EQUAL(cheri_length_get(p),
			    cheri_representable_length(count * sizeof(*p)));
		CHECK_SAME(p[0], &target);
	}
	CHECK(!realloc(p, OPAQUE(SIZE_MAX)) && errno == ENOMEM);
	CHECK_SAME(p[0], &target);
	free(p);
}

int main(void)
{
	char *p = aligned_alloc(4096, 4096);

	CHECK(munmap(p, 4096) && errno == EFAULT);
	CHECK(!malloc(OPAQUE(SIZE_MAX)) && errno == ENOMEM);
	CHECK(!malloc(OPAQUE((size_t)1 << 46)) && errno == ENOMEM);
	CHECK(!calloc(OPAQUE(SIZE_MAX / 2), 3) && errno == ENOMEM);
	sizes();
	alignments();
	zeroes(100);
	zeroes(20001);
	zeroes(300001);
	growth();

	p = malloc(13);
	CHECK_FAULT(BOUNDS, p[-1] = 0);
	p[13] = 0; // FAULT: bounds
}
