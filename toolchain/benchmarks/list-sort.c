// SPDX-License-Identifier: BSD-2-Clause
/* Merge sort of a linked list, by a comparison function. */
#include "benchmark.h"

struct item {
	struct item *next;
	uint32_t group, rank;
};

typedef int compare_fn(const struct item *, const struct item *);

static int by_group(const struct item *a, const struct item *b)
{
	return (a->group > b->group) - (a->group < b->group);
}

static int by_rank(const struct item *a, const struct item *b)
{
	return (a->rank > b->rank) - (a->rank < b->rank);
}

static struct item *merge(struct item *a, struct item *b, compare_fn *compare)
{
	struct item *head, **tail = &head;

	while (a && b) {
		struct item **least = compare(a, b) <= 0 ? &a : &b;

		*tail = *least;
		tail = &(*least)->next;
		*least = *tail;
	}
	*tail = a ? a : b;
	return head;
}

static struct item *sort(struct item *list, compare_fn *compare)
{
	struct item *middle = list, *second;

	if (!list || !list->next)
		return list;
	for (struct item *end = list->next; end && end->next;
	     end = end->next->next)
		middle = middle->next;
	second = middle->next;
	middle->next = NULL;
	return merge(sort(list, compare), sort(second, compare), compare);
}

uint64_t work(void)
{
	struct item *list = NULL;
	uint64_t digest = 0;

	for (int i = 0; i < 12000; i++) {
		struct item *item = allocate(sizeof(*item));

		item->next = list;
		item->group = random_below(100);
		item->rank = random_below(1000000);
		list = item;
	}
	for (list = sort(sort(list, by_rank), by_group); list;
	     list = list->next)
		digest = mix(digest, list->rank);
	return digest;
}
