// SPDX-License-Identifier: BSD-2-Clause
/*
 * Memory for what lwIP sends. A segment takes a block of ours and not one of
 * malloc()'s, because the socket layer finishes sending from a signal handler,
 * which may have interrupted malloc(). A block costs nothing until it is used.
 */
#include <lwip/opt.h>

/* A whole frame, and lwIP's header for it */
#define BLOCK_SIZE 1600

union block {
	union block *next;
	_Alignas(MEM_ALIGNMENT) uint8_t bytes[BLOCK_SIZE];
};

static union block blocks[MEMP_NUM_TCP_SEG];
static union block *freed, *unused = blocks;

void *port_malloc(size_t size)
{
	union block *block = freed;

	if (size > BLOCK_SIZE)
		return malloc(size);
	if (!block)
		return unused < blocks + MEMP_NUM_TCP_SEG ? unused++ :
							    malloc(size);
	freed = block->next;
	return block;
}

void port_free(void *memory)
{
	union block *block = memory;

	if ((uintptr_t)memory - (uintptr_t)blocks < sizeof(blocks)) {
		block->next = freed;
		freed = block;
	} else {
		free(memory);
	}
}
