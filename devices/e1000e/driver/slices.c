// SPDX-License-Identifier: BSD-2-Clause
/* Checks that the manifest grants what the driver needs, and gathers it. */
#include "slices.h"

#include <capio/devices/e1000e.h>
#include <capio/e1000e-calls.h>

#include <errno.h>
#include <stdlib.h>

#define FIELDS (sizeof(struct rx_descriptor) / sizeof(struct morello_cap))

/* What the driver needs of a slice, in the device map's terms. */
struct need {
	struct capio_place place;
	enum capio_access access;
};

#define NEED(name, access) \
	(&(struct need){ E1000E_##name##_PLACE, CAPIO_ACCESS_##access })

/* A register is one capability; the others repeat for each descriptor. */
static const struct capio_slice *take(struct capio *capio,
				      const struct need *need,
				      uint32_t descriptors)
{
	const struct capio_place *place = &need->place;
	const struct capio_slice *slice = capio_find(capio, place);
	const struct capio_slice_info *info;

	if (!slice)
		return NULL;
	info = &slice->info;
	if (info->access < need->access)
		capio_fail(EACCES, "e1000e: slice %s must be writable",
			   place->name);
	else if (info->region != place->region || info->size < place->size ||
		 (info->offset != place->offset &&
		  info->offset != place->alias))
		capio_fail(EINVAL,
			   "e1000e: slice %s must cover %u bytes at %s+0x%x",
			   place->name, place->size,
			   capio->regions[place->region].info.name,
			   place->offset);
	else if (place->region != E1000E_REGION_BAR0 &&
		 (info->count < descriptors ||
		  info->stride != place->entry_size))
		capio_fail(EINVAL,
			   "e1000e: slice %s needs count %u and stride %u",
			   place->name, descriptors, place->entry_size);
	else
		return slice;
	return NULL;
}

/* Behind an IOMMU, the stub may leave the descriptors' addresses to us. */
static int fill_in_addresses(struct capio *capio, struct ring *ring,
			     const struct need *address,
			     const struct capio_slice *buffers)
{
	const struct capio_slice *slice;
	uint64_t first;

	if (capio_call(capio, E1000E_CALL_GET_ADDRESS, 0, buffers->caps,
		       &first))
		return errno == EOPNOTSUPP ? 0 : -1;
	slice = take(capio, address, ring->size);
	if (!slice)
		return -1;
	for (size_t i = 0; i < ring->size; i++)
		capio_write64(slice, i, first + i * buffers->info.stride);
	ring->addresses = slice;
	return 0;
}

/* @fields are in the order of the descriptor's structure: the buffers last. */
static int bind_ring(struct capio *capio, struct ring *ring,
		     const struct need *tail, const struct need *address,
		     const struct need *fields[FIELDS])
{
	const struct capio_slice *slice = take(capio, tail, 1);
	struct morello_cap(*slots)[FIELDS];

	ring->size = capio->regions[fields[0]->place.region].info.size /
		     E1000E_TX_RING_ENTRY_SIZE;
	if (!slice)
		return -1;
	ring->tail = slice->caps;
	ring->descriptors = slots =
		capio_alloc_slots(ring->size * sizeof(*slots));
	if (!slots)
		return capio_fail(ENOMEM, "e1000e: %m");

	for (size_t field = 0; field < FIELDS; field++) {
		slice = take(capio, fields[field], ring->size);
		if (!slice)
			return -1;
		for (size_t i = 0; i < ring->size; i++)
			morello_copy(&slots[i][field], &slice->caps[i]);
	}
	return fill_in_addresses(capio, ring, address, slice);
}

static int bind_rx(struct capio *capio, struct ring *rx)
{
	const struct need *fields[FIELDS] = {
		NEED(RXD_LENGTH, RO),
		NEED(RXD_STATUS, RW),
		NEED(RXD_ERRORS, RO),
		NEED(RX_BUFFER, RO),
	};

	return bind_ring(capio, rx, NEED(RDT, RW), NEED(RXD_ADDRESS, RW),
			 fields);
}

static int bind_tx0(struct capio *capio, struct ring *tx)
{
	const struct need *fields[FIELDS] = {
		NEED(TXD_LENGTH, RW),
		NEED(TXD_COMMAND, RW),
		NEED(TXD_STATUS, RW),
		NEED(TX_BUFFER, RW),
	};

	return bind_ring(capio, tx, NEED(TDT, RW), NEED(TXD_ADDRESS, RW),
			 fields);
}

static int bind_tx1(struct capio *capio, struct ring *tx)
{
	const struct need *fields[FIELDS] = {
		NEED(TXD1_LENGTH, RW),
		NEED(TXD1_COMMAND, RW),
		NEED(TXD1_STATUS, RW),
		NEED(TX1_BUFFER, RW),
	};

	return bind_ring(capio, tx, NEED(TDT1, RW), NEED(TXD1_ADDRESS, RW),
			 fields);
}

int e1000e_bind(struct capio *capio, struct ring *rx, struct ring *tx)
{
	bool second = capio->regions[E1000E_REGION_TX1_RING].mapped &&
		      !capio->regions[E1000E_REGION_TX_RING].mapped;

	if (rx && bind_rx(capio, rx))
		return -1;
	return (second ? bind_tx1 : bind_tx0)(capio, tx);
}

void e1000e_unbind(struct ring *rx, struct ring *tx)
{
	free(rx->descriptors);
	free(tx->descriptors);
}
