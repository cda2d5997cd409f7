// SPDX-License-Identifier: BSD-2-Clause
/*
 * Blocks with a mapping of their own. A mapping extends at least SLAB_SIZE past
 * the start of its block, so no two blocks start in the same span.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <string.h>
#include "heap.h"
#include "libc.h"
#include "syscall.h"

#define MAX_SIZE ((size_t)1 << 47)

/* The last mappings freed are kept, since faulting in new pages is slow. */
#define KEPT	      8
#define MAX_KEPT_SIZE (4 << 20)

static void *kept[KEPT];
static unsigned int oldest_kept;

static size_t mapping_size(size_t size)
{
	size = size < SLAB_SIZE ? SLAB_SIZE : size;
	return cheri_representable_length(__builtin_align_up(size, PAGE_SIZE));
}

/* Whether @mapping holds @size bytes, without wasting more than a third. */
static int suits(void *mapping, size_t size)
{
	return cheri_length_get(mapping) - size <= size / 2;
}

static void unmap(void *mapping)
{
	__syscall(SYS_munmap, mapping, cheri_length_get(mapping));
}

static void *take_kept(size_t size)
{
	for (int i = 0; i < KEPT; i++) {
		void *mapping = kept[i];

		if (mapping && suits(mapping, size)) {
			kept[i] = NULL;
			return mapping;
		}
	}
	return NULL;
}

static void *hand_out(struct span *span, void *mapping, void *start,
		      size_t size)
{
	span->mapping = mapping;
	return span->memory = bound_data(start, size);
}

void *__heap_allocate_large(size_t size, size_t alignment, int zeroed)
{
	size_t slack = alignment > PAGE_SIZE ? alignment : 0, needed;
	void *mapping, *start, *block;
	struct span *span;

	if (size > MAX_SIZE || alignment > MAX_SIZE) {
		errno = ENOMEM;
		return NULL;
	}
	needed = mapping_size(mapping_size(size) + slack);
	mapping = take_kept(needed);
	if (!mapping) {
		mapping = map_memory(needed);
		zeroed = 0;
	}
	if (!mapping)
		return NULL;

	start = __builtin_align_up(mapping, alignment);
	span = __heap_make_span(cheri_address_get(start));
	if (!span) {
		unmap(mapping);
		return NULL;
	}
	block = hand_out(span, mapping, start, size);
	return zeroed ? memset(block, 0, cheri_length_get(block)) : block;
}

/* Resizes without copying, or returns NULL. */
void *__heap_resize_large(struct span *span, size_t size)
{
	void *old = span->mapping, *mapping;
	struct span *moved;
	size_t needed;

	if (size > MAX_SIZE || span->memory != old)
		return NULL;
	needed = mapping_size(size);
	if (suits(old, needed))
		return hand_out(span, old, old, size);

	if (needed > cheri_length_get(old)) /* it is likely to grow again */
		needed = mapping_size(size + size / 4);

	/* Find the place first, since a move cannot be undone. */
	mapping = map_memory(needed);
	if (!mapping)
		return NULL;
	moved = __heap_make_span(cheri_address_get(mapping));
	if (!moved ||
	    __mremap(old, cheri_length_get(old), needed,
		     MREMAP_MAYMOVE | MREMAP_FIXED, mapping) == MAP_FAILED) {
		unmap(mapping);
		return NULL;
	}
	span->memory = span->mapping = NULL;
	return hand_out(moved, mapping, mapping, size);
}

void __heap_free_large(struct span *span)
{
	void *mapping = span->mapping;

	span->memory = span->mapping = NULL;
	if (cheri_length_get(mapping) <= MAX_KEPT_SIZE) {
		void **place = kept;

		while (place < kept + KEPT && *place)
			place++;
		if (place == kept + KEPT) {
			place = &kept[oldest_kept++ % KEPT];
			unmap(*place);
		}
		*place = mapping;
	} else {
		unmap(mapping);
	}
}
