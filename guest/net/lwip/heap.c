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

/* In pure-capability code lwIP can reach only the bytes that it asked for. */
#ifdef __CHERI_PURE_CAPABILITY__
#define narrow(block, size) __builtin_cheri_bounds_set(block, size)
#define widen(memory) __builtin_cheri_address_set(blocks, (size_t)(memory))
#else
#define narrow(block, size) (block)
#define widen(memory)	    (memory)
#endif

void *port_malloc(size_t size)
{
	union block *block = freed;

	if (size > BLOCK_SIZE)
		return malloc(size);
	if (!block)
		return unused < blocks + MEMP_NUM_TCP_SEG ?
			       narrow(unused++, size) :
			       malloc(size);
	freed = block->next;
	return narrow(block, size);
}

void port_free(void *memory)
{
	if ((size_t)memory - (size_t)blocks < sizeof(blocks)) {
		union block *block = widen(memory);

		block->next = freed;
		freed = block;
	} else {
		free(memory);
	}
}
