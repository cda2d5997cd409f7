// SPDX-License-Identifier: BSD-2-Clause
/*
 * Introsort: quicksort, with insertion for short runs, and heapsort if it goes
 * too deep. Elements move by swaps, which keep tags. No comparison, however
 * inconsistent, takes it outside the array.
 */
#define _BSD_SOURCE
#include <stdlib.h>
#include "capability.h"

#define SHORT_RUN 8

struct sort {
	size_t size;
	size_t unit; /* the widest type that the elements are made of */
	int (*compare)(const void *, const void *, void *);
	void *argument;
};

#define SWAP_AS(type, a, b, size)                         \
	for (size_t i = 0; i < size; i += sizeof(type)) { \
		type kept = *(type *)(a + i);             \
		*(type *)(a + i) = *(type *)(b + i);      \
		*(type *)(b + i) = kept;                  \
	}

static inline void swap(struct sort sort, char *a, char *b)
{
	if (sort.unit == sizeof(int)) {
		SWAP_AS(int, a, b, sort.size)
	} else if (sort.unit == sizeof(long)) {
		SWAP_AS(long, a, b, sort.size)
	} else if (sort.unit == sizeof(void *)) {
		SWAP_AS(void *, a, b, sort.size)
	} else {
		SWAP_AS(char, a, b, sort.size)
	}
}

static inline int less(struct sort sort, const char *a, const char *b)
{
	return sort.compare(a, b, sort.argument) < 0;
}

static void insertion_sort(struct sort sort, char *first, size_t count)
{
	char *end = first + count * sort.size;

	for (char *next = first + sort.size; next < end; next += sort.size)
		for (char *p = next; p > first && less(sort, p, p - sort.size);
		     p -= sort.size)
			swap(sort, p, p - sort.size);
}

static void sift_down(struct sort sort, char *heap, size_t parent, size_t count)
{
	for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
		if (child + 1 < count && less(sort, heap + child * sort.size,
					      heap + (child + 1) * sort.size))
			child++;
		if (!less(sort, heap + parent * sort.size,
			  heap + child * sort.size))
			return;
		swap(sort, heap + parent * sort.size, heap + child * sort.size);
	}
}

static void heap_sort(struct sort sort, char *heap, size_t count)
{
	for (size_t parent = count / 2; parent--;)
		sift_down(sort, heap, parent, count);
	while (--count) {
		swap(sort, heap, heap + count * sort.size);
		sift_down(sort, heap, 0, count);
	}
}

static char *median(struct sort sort, char *a, char *b, char *c)
{
	if (less(sort, a, b))
		return less(sort, b, c) ? b : less(sort, a, c) ? c : a;
	return less(sort, a, c) ? a : less(sort, b, c) ? c : b;
}

/* Returns the index that the pivot ends at. Equal elements go to both sides. */
static size_t partition(struct sort sort, char *first, size_t count)
{
	char *low = first + sort.size, *high = first + (count - 1) * sort.size;

	swap(sort, first,
	     median(sort, low, first + count / 2 * sort.size, high));
	for (;; low += sort.size, high -= sort.size) {
		while (low <= high && less(sort, low, first))
			low += sort.size;
		while (low <= high && less(sort, first, high))
			high -= sort.size;
		if (low >= high)
			break;
		swap(sort, low, high);
	}
	swap(sort, first, high);
	return (high - first) / sort.size;
}

static void introsort(const struct sort *how, char *first, size_t count,
		      int depth)
{
	struct sort sort = *how;

	while (count > SHORT_RUN) {
		size_t pivot;

		if (!depth--) {
			heap_sort(sort, first, count);
			return;
		}
		pivot = partition(sort, first, count);
		introsort(how, first, pivot, depth);
		first += (pivot + 1) * sort.size;
		count -= pivot + 1;
	}
	insertion_sort(sort, first, count);
}

void __qsort_r(void *base, size_t count, size_t size,
	       int (*compare)(const void *, const void *, void *),
	       void *argument)
{
	size_t bits = cheri_address_get(base) | size | sizeof(void *);
	struct sort sort = { size, bits & -bits, compare, argument };

	if (count > 1 && size)
		introsort(&sort, base, count, 2 * (64 - __builtin_clzl(count)));
}
weak_alias(__qsort_r, qsort_r);
