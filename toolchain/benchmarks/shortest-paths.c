// SPDX-License-Identifier: BSD-2-Clause
/* Dijkstra's algorithm, with lists of edges and a binary heap of pointers. */
#include "benchmark.h"

#define VERTICES 6000

struct edge {
	struct edge *next;
	struct vertex *to;
	uint32_t weight;
};

struct vertex {
	struct edge *edges;
	uint32_t distance, place; /* in the heap, which starts at 1 */
};

static struct vertex vertices[VERTICES], *heap[VERTICES + 1];
static uint32_t queued;

static void put(struct vertex *vertex, uint32_t place)
{
	heap[vertex->place = place] = vertex;
}

static void lift(struct vertex *vertex)
{
	uint32_t at = vertex->place ? vertex->place : ++queued;

	for (; at > 1 && heap[at / 2]->distance > vertex->distance; at /= 2)
		put(heap[at / 2], at);
	put(vertex, at);
}

static struct vertex *take_nearest(void)
{
	struct vertex *nearest = heap[1], *last = heap[queued--];
	uint32_t at = 1;

	for (uint32_t child; (child = 2 * at) <= queued; at = child) {
		child += child < queued &&
			 heap[child + 1]->distance < heap[child]->distance;
		if (heap[child]->distance >= last->distance)
			break;
		put(heap[child], at);
	}
	put(last, at);
	return nearest;
}

static uint64_t search(struct vertex *source, uint64_t digest)
{
	for (struct vertex *v = vertices; v < vertices + VERTICES; v++)
		v->distance = UINT32_MAX, v->place = 0;
	source->distance = 0;
	for (lift(source); queued;) {
		const struct vertex *from = take_nearest();

		digest = mix(digest, from->distance);
		for (struct edge *edge = from->edges; edge; edge = edge->next) {
			if (from->distance + edge->weight <
			    edge->to->distance) {
				edge->to->distance =
					from->distance + edge->weight;
				lift(edge->to);
			}
		}
	}
	return digest;
}

uint64_t work(void)
{
	uint64_t digest = 0;

	for (int i = 0; i < VERTICES; i++) {
		vertices[i].edges = NULL;
		for (int n = 0; n < 6; n++) {
			struct edge *edge = allocate(sizeof(*edge));

			edge->next = vertices[i].edges;
			edge->to = &vertices[random_below(VERTICES)];
			edge->weight = 1 + random_below(1000);
			vertices[i].edges = edge;
		}
	}
	for (int source = 0; source < 4; source++)
		digest = search(&vertices[source], digest);
	return digest;
}
