// SPDX-License-Identifier: BSD-2-Clause
/* The table of spans, and the supply of empty slabs. */
#define _BSD_SOURCE
#include "heap.h"
#include "syscall.h"

#define SLABS_AT_ONCE 16
#define STATES_SIZE   (SLAB_SIZE / MIN_BLOCK * sizeof(uint32_t))
/* The pages of any more empty slabs than this go back to the kernel. */
#define MAX_RESIDENT 32

struct span *__heap_spans[1 << ROOT_BITS];

/* Empty slabs, with their pages and without. */
static struct span *resident, *vacant;
static unsigned int resident_count;

static void push(struct span **list, struct span *slab)
{
	slab->next = *list;
	*list = slab;
}

static struct span *pop(struct span **list)
{
	struct span *slab = *list;

	if (slab)
		*list = slab->next;
	return slab;
}

struct span *__heap_make_span(ptraddr_t address)
{
	struct span **leaf = leaf_of(address);

	if (!*leaf)
		*leaf = map_memory(sizeof(struct span) << LEAF_BITS);
	return span_of(address);
}

/* One mapping has the slabs, their states, and the slack to align them. */
static void add_slabs(void)
{
	char *memory = map_memory(SLABS_AT_ONCE * (SLAB_SIZE + STATES_SIZE) +
				  SLAB_SIZE);
	char *states;

	if (!memory)
		return;
	memory = __builtin_align_up(memory, SLAB_SIZE);
	states = memory + SLABS_AT_ONCE * SLAB_SIZE;
	for (int i = SLABS_AT_ONCE; i--;) {
		char *start = memory + i * SLAB_SIZE;
		struct span *slab = __heap_make_span(cheri_address_get(start));

		if (!slab)
			return;
		slab->mapping = cheri_bounds_set_exact(start, SLAB_SIZE);
		slab->memory = bound_data(start, SLAB_SIZE);
		slab->states = cheri_bounds_set_exact(
			(void *)(states + i * STATES_SIZE), STATES_SIZE);
		push(&vacant, slab);
	}
}

struct span *__heap_take_slab(void)
{
	if (resident) {
		resident_count--;
		return pop(&resident);
	}
	if (!vacant)
		add_slabs();
	return pop(&vacant);
}

void __heap_return_slab(struct span *slab)
{
	slab->slot_size = 0;
	if (resident_count < MAX_RESIDENT) {
		resident_count++;
		push(&resident, slab);
	} else {
		__syscall(SYS_madvise, slab->mapping, SLAB_SIZE, MADV_DONTNEED);
		__syscall(SYS_madvise, slab->states, STATES_SIZE,
			  MADV_DONTNEED);
		push(&vacant, slab);
	}
}
