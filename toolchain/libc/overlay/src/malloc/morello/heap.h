/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The heap is made of slabs, each of which serves blocks of one size class, and
 * of mappings that hold one large block. Both are described by spans, which lie
 * apart from them: nothing that the allocator knows is kept in or near a block.
 * See docs/internals/libc.md.
 */
#ifndef HEAP_H
#define HEAP_H

#include <sys/mman.h>
#include "capability.h"

#define SLAB_BITS 18
#define SLAB_SIZE ((size_t)1 << SLAB_BITS)
#define MIN_BLOCK 16
#define CLASSES	  52 /* the last is a whole slab */

/* A slot's state is this plus its block's length, or else the next free slot. */
#define IN_USE 0x80000000

struct span {
	char *memory; /* the slab, or the large block as it was handed out */
	uint32_t slot_size;  /* 0 unless this is a slab with a class */
	uint32_t reciprocal; /* 2^32 / slot_size, rounded up */
	uint32_t first_free;
	uint32_t
		untouched; /* the first slot never used, which ends the free list */
	uint32_t room;	   /* how many slots are free */
	uint32_t slots;
	uint32_t class;
	uint32_t *states;
	struct span *next, *previous; /* the class's other slabs with room */
	void *mapping; /* the memory, with the right to unmap it */
};

/* A table of two levels has a span for each SLAB_SIZE of the address space. */
#define LEAF_BITS 14
#define ROOT_BITS (48 - LEAF_BITS - SLAB_BITS)

extern hidden struct span *__heap_spans[1 << ROOT_BITS];

static inline struct span **leaf_of(ptraddr_t address)
{
	return &__heap_spans[(address >> (LEAF_BITS + SLAB_BITS)) %
			     (1 << ROOT_BITS)];
}

/* May be NULL, or all zero, if the address is not in the heap. */
static inline struct span *span_of(ptraddr_t address)
{
	struct span *leaf = *leaf_of(address);

	return leaf ? leaf + (address >> SLAB_BITS) % (1 << LEAF_BITS) : NULL;
}

static inline void *map_memory(size_t size)
{
	void *memory = __mmap(NULL, size, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

/* These need the heap's lock. Those that fail return NULL, and set errno. */
hidden struct span *__heap_make_span(ptraddr_t address);
hidden struct span *__heap_take_slab(void);
hidden void __heap_return_slab(struct span *slab);

hidden void *__heap_allocate_large(size_t size, size_t alignment, int zeroed);
hidden void *__heap_resize_large(struct span *span, size_t size);
hidden void __heap_free_large(struct span *span);

#endif
