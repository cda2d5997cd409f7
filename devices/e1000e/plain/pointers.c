// SPDX-License-Identifier: BSD-2-Clause
/* Finds the card in pages that are mapped whole, and copies by pointer. */
#include "pointers.h"

#include <errno.h>
#include <string.h>

static void *address_of(const struct capio *capio, uint32_t region,
			size_t offset)
{
	return (void *)(capio->regions[region].address + offset);
}

static int bind_ring(const struct capio *capio, struct ring *ring,
		     uint32_t descriptors, uint32_t buffers, size_t tail)
{
	const struct capio_region *regions = capio->regions;

	if (capio->mapping != CAPIO_MAPPING_PAGES ||
	    !regions[E1000E_REGION_BAR0].mapped ||
	    !regions[descriptors].mapped || !regions[buffers].mapped)
		return capio_fail(
			EINVAL,
			"e1000e: plain pointers need every region, with mapping = \"pages\"");
	ring->descriptors = address_of(capio, descriptors, 0);
	ring->buffers = address_of(capio, buffers, 0);
	ring->tail = address_of(capio, E1000E_REGION_BAR0, tail);
	ring->size = regions[descriptors].info.size / E1000E_TX_RING_ENTRY_SIZE;
	return 0;
}

int e1000e_bind(struct capio *capio, struct ring *rx, struct ring *tx)
{
	if (rx && bind_ring(capio, rx, E1000E_REGION_RX_RING,
			    E1000E_REGION_RX_BUFFERS, E1000E_RDT))
		return -1;
	return bind_ring(capio, tx, E1000E_REGION_TX_RING,
			 E1000E_REGION_TX_BUFFERS, E1000E_TDT);
}

void e1000e_unbind(struct ring *rx, struct ring *tx)
{
	*rx = *tx = (struct ring){ 0 };
}

void copy_from_buffer(void *memory, const uint8_t *buffer, size_t offset,
		      size_t size)
{
	capio_copy_bytes(memory, buffer + offset, size);
}

void copy_to_buffer(uint8_t *buffer, size_t offset, const void *memory,
		    size_t size)
{
	capio_copy_bytes(buffer + offset, memory, size);
}
