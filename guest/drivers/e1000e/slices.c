// SPDX-License-Identifier: BSD-2-Clause
/* Checks that the manifest grants what the driver needs, and gathers it. */
#include "slices.h"

#include <capio/devices/e1000e.h>

#include <errno.h>
#include <stdlib.h>

#define FIELDS (sizeof(struct rx_descriptor) / sizeof(struct morello_cap))

/* What the driver needs of a slice, in the device map's terms. */
struct need {
	const char *name;
	uint32_t region, offset, size;
	enum capio_access access;
};

#define NEED(name, region, access)                                     \
	(&(struct need){ #name, E1000E_REGION_##region, E1000E_##name, \
			 E1000E_##name##_SIZE, CAPIO_ACCESS_##access })

/* A register is one capability; the others repeat for each descriptor. */
static int check_slice(const struct capio *capio,
		       const struct capio_slice *slice, const struct need *need,
		       uint32_t descriptors)
{
	bool buffer = need->size == E1000E_TX_BUFFER_SIZE;
	uint32_t stride = buffer ? need->size : E1000E_TX_RING_ENTRY_SIZE;
	const struct capio_slice_info *info;

	if (!slice)
		return -1;
	info = &slice->info;
	if (info->access < need->access)
		return capio_fail(EACCES, "e1000e: slice %s must be writable",
				  need->name);
	if (info->region != need->region || info->offset != need->offset ||
	    info->size < need->size)
		return capio_fail(
			EINVAL,
			"e1000e: slice %s must cover %u bytes at %s+0x%x",
			need->name, need->size,
			capio->regions[need->region].info.name, need->offset);
	if (need->region != E1000E_REGION_BAR0 &&
	    (info->count < descriptors || info->stride != stride))
		return capio_fail(
			EINVAL, "e1000e: slice %s needs count %u and stride %u",
			need->name, descriptors, stride);
	return 0;
}

/* @fields are in the order of the descriptor's structure. */
static int bind_ring(const struct capio *capio, struct ring *ring,
		     const struct need *tail, const struct need *fields[FIELDS])
{
	const struct capio_slice *slice = capio_slice(capio, tail->name);
	struct morello_cap(*slots)[FIELDS];

	ring->size = capio->regions[fields[0]->region].info.size /
		     E1000E_TX_RING_ENTRY_SIZE;
	if (check_slice(capio, slice, tail, ring->size))
		return -1;
	ring->tail = slice->caps;
	ring->descriptors = slots =
		capio_alloc_slots(ring->size * sizeof(*slots));
	if (!slots)
		return capio_fail(ENOMEM, "e1000e: %m");

	for (size_t field = 0; field < FIELDS; field++) {
		slice = capio_slice(capio, fields[field]->name);
		if (check_slice(capio, slice, fields[field], ring->size))
			return -1;
		for (size_t i = 0; i < ring->size; i++)
			morello_copy(&slots[i][field], &slice->caps[i]);
	}
	return 0;
}

int e1000e_bind(const struct capio *capio, struct ring *rx, struct ring *tx)
{
	const struct need *rx_fields[FIELDS] = {
		NEED(RXD_LENGTH, RX_RING, RO),
		NEED(RXD_STATUS, RX_RING, RW),
		NEED(RXD_ERRORS, RX_RING, RO),
		NEED(RX_BUFFER, RX_BUFFERS, RO),
	};
	const struct need *tx_fields[FIELDS] = {
		NEED(TXD_LENGTH, TX_RING, RW),
		NEED(TXD_COMMAND, TX_RING, RW),
		NEED(TXD_STATUS, TX_RING, RW),
		NEED(TX_BUFFER, TX_BUFFERS, RW),
	};

	if (bind_ring(capio, rx, NEED(RDT, BAR0, RW), rx_fields))
		return -1;
	return bind_ring(capio, tx, NEED(TDT, BAR0, RW), tx_fields);
}

void e1000e_unbind(struct ring *rx, struct ring *tx)
{
	free(rx->descriptors);
	free(tx->descriptors);
}
