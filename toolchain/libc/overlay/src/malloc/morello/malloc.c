// SPDX-License-Identifier: BSD-2-Clause
/* malloc() and its family. Blocks of up to SLAB_SIZE are slots of a slab. */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "fork_impl.h"
#include "heap.h"
#include "libc.h"
#include "lock.h"
#include "syscall.h"

#define FAST static inline __attribute__((always_inline))
#define SLOW static __attribute__((noinline, cold))

static struct span *with_room[CLASSES];
static volatile int lock[1];

/* Steps of 16 bytes up to 128, and then four steps to each doubling. */
FAST unsigned int class_of(size_t size)
{
	size_t last = size - !!size;
	unsigned int shift = 61 - __builtin_clzl(last | 64);

	return 4 * (shift - 4) + (last >> shift);
}

static size_t size_of_class(unsigned int class)
{
	return class < 4 ? (class + 1) * MIN_BLOCK :
			   (class % 4 + 5) << (class / 4 + 3);
}

static void enlist(struct span *slab)
{
	struct span *first = with_room[slab->class];

	slab->previous = NULL;
	slab->next = first;
	if (first)
		first->previous = slab;
	with_room[slab->class] = slab;
}

FAST void delist(struct span *slab)
{
	if (slab->next)
		slab->next->previous = slab->previous;
	*(slab->previous ? &slab->previous->next : &with_room[slab->class]) =
		slab->next;
}

static struct span *start_slab(unsigned int class)
{
	struct span *slab = __heap_take_slab();

	if (slab) {
		slab->class = class;
		slab->slot_size = size_of_class(class);
		slab->reciprocal = UINT32_MAX / slab->slot_size + 1;
		slab->room = slab->slots = SLAB_SIZE / slab->slot_size;
		slab->first_free = slab->untouched = 0;
		enlist(slab);
	}
	return slab;
}

/* Every class is aligned for any length that it holds to be representable. */
FAST void *block_in(const struct span *slab, size_t slot, size_t size)
{
	return cheri_bounds_set(slab->memory + slot * slab->slot_size, size);
}

FAST void *occupy(struct span *slab, size_t slot, size_t size)
{
	void *block = block_in(slab, slot, size);

	slab->states[slot] = IN_USE | cheri_length_get(block);
	return block;
}

FAST void *take_slot(struct span *slab, size_t size)
{
	uint32_t slot = slab->first_free;

	slab->first_free = slot == slab->untouched ? ++slab->untouched :
						     slab->states[slot];
	if (__builtin_expect(!--slab->room, 0))
		delist(slab);
	return occupy(slab, slot, size);
}

/* @room is @size, rounded up to a multiple of @alignment. */
SLOW void *allocate(size_t size, size_t room, size_t alignment, int zeroed)
{
	void *block;

	LOCK(lock);
	if (room > SLAB_SIZE) {
		block = __heap_allocate_large(size, alignment, zeroed);
	} else {
		unsigned int class = class_of(room);
		struct span *slab =
			with_room[class] ? with_room[class] : start_slab(class);

		block = slab ? take_slot(slab, size) : NULL;
	}
	UNLOCK(lock);
	return block;
}

void *__libc_malloc(size_t size)
{
	if (size <= SLAB_SIZE && !libc.need_locks) {
		struct span *slab = with_room[class_of(size)];

		if (slab)
			return take_slot(slab, size);
	}
	return allocate(size, size, MIN_BLOCK, 0);
}
weak_alias(__libc_malloc, malloc);

void *__libc_calloc(size_t count, size_t each)
{
	size_t size;
	void *block;

	if (__builtin_mul_overflow(count, each, &size)) {
		errno = ENOMEM;
		return NULL;
	}
	if (size > SLAB_SIZE)
		return allocate(size, size, MIN_BLOCK, 1);
	block = __libc_malloc(size);
	return block ? memset(block, 0, cheri_length_get(block)) : NULL;
}
weak_alias(__libc_calloc, calloc);

weak void *aligned_alloc(size_t alignment, size_t size)
{
	if (!alignment || (alignment & (alignment - 1))) {
		errno = EINVAL;
		return NULL;
	}
	/* The class of a multiple of a power of two is a multiple of it too. */
	return allocate(size,
			size > SLAB_SIZE ?
				size :
				__builtin_align_up(size + !size, alignment),
			alignment, 0);
}

SLOW _Noreturn void reject(const char *function, const void *p)
{
	char text[CAPABILITY_TEXT_SIZE], line[2 * CAPABILITY_TEXT_SIZE];
	int length = snprintf(
		line, sizeof(line),
		"%s(): %s is not a live block as malloc() returned it\n",
		function, __format_capability(text, p, 0));

	__syscall(SYS_write, 2, line, length);
	abort();
}

FAST size_t slot_of(const struct span *slab, const void *p)
{
	return cheri_address_get(p) % SLAB_SIZE * slab->reciprocal >> 32;
}

/* Whether @p is, in every bit and in its tag, a block of this slab's. */
FAST int is_in_slab(const struct span *slab, const void *p)
{
	size_t slot = slot_of(slab, p);
	uint32_t state = slab->states[slot];

	return (state & IN_USE) &&
	       cheri_is_equal_exact(p, block_in(slab, slot, state - IN_USE));
}

/* Takes the lock, and returns the span of the live block @p. */
static struct span *lock_block(const char *function, const void *p)
{
	struct span *span;

	LOCK(lock);
	span = span_of(cheri_address_get(p));
	if (span &&
	    (span->slot_size ?
		     is_in_slab(span, p) :
		     !span->states && cheri_is_equal_exact(p, span->memory)))
		return span;
	UNLOCK(lock);
	reject(function, p);
}

FAST void vacate(struct span *slab, const void *p)
{
	size_t slot = slot_of(slab, p);

	slab->states[slot] = slab->first_free;
	slab->first_free = slot;
	slab->room++;
}

SLOW void release(void *p)
{
	struct span *span = lock_block("free", p);

	if (!span->slot_size) {
		__heap_free_large(span);
	} else {
		if (!span->room)
			enlist(span);
		vacate(span, p);
		/* A class keeps its last slab. */
		if (span->room == span->slots &&
		    (span->next || span->previous)) {
			delist(span);
			__heap_return_slab(span);
		}
	}
	UNLOCK(lock);
}

/* Whether freeing a slot leaves the slab in the lists that it is in. */
FAST int stays(const struct span *slab)
{
	return slab->room && (slab->room + 1 < slab->slots ||
			      !(slab->next || slab->previous));
}

void __libc_free(void *p)
{
	struct span *span;

	if (!p)
		return;
	span = span_of(cheri_address_get(p));
	if (!libc.need_locks && span && span->slot_size && stays(span) &&
	    is_in_slab(span, p))
		vacate(span, p);
	else
		release(p);
}
weak_alias(__libc_free, free);

void *__libc_realloc(void *p, size_t size)
{
	size_t old_size = cheri_length_get(p);
	struct span *span;
	void *block = NULL;

	if (!p)
		return __libc_malloc(size);
	span = lock_block("realloc", p);
	if (size > SLAB_SIZE && !span->slot_size)
		block = __heap_resize_large(span, size);
	else if (size <= span->slot_size && span->slot_size &&
		 class_of(size) + 2 >= span->class)
		block = occupy(span, slot_of(span, p), size);
	UNLOCK(lock);

	if (!block && (block = __libc_malloc(size))) {
		memcpy(block, p, size < old_size ? size : old_size);
		__libc_free(p);
	}
	return block;
}
weak_alias(__libc_realloc, realloc);

weak size_t malloc_usable_size(void *p)
{
	if (!p)
		return 0;
	lock_block("malloc_usable_size", p);
	UNLOCK(lock);
	return cheri_length_get(p);
}

/* fork() calls this with -1 before, and then with 0 or, in the child, 1. */
void __malloc_atfork(int who)
{
	if (who < 0)
		LOCK(lock);
	else if (who)
		lock[0] = 0;
	else
		UNLOCK(lock);
}
