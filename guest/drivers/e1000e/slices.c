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

/* Behind an IOMMU, the stub may leave the descriptors' addresses to us. */
static int fill_in_addresses(const struct capio *capio, struct ring *ring,
			     const struct need *address,
			     const struct capio_slice *buffers)
{
	const struct capio_slice *slice;
	uint64_t first;

	if (capio_call(capio, E1000E_CALL_GET_ADDRESS, 0, buffers->caps,
		       &first))
		return errno == EOPNOTSUPP ? 0 : -1;
	slice = capio_slice(capio, address->name);
	if (check_slice(capio, slice, address, ring->size))
		return -1;
	for (size_t i = 0; i < ring->size; i++)
		capio_write64(slice, i, first + i * buffers->info.stride);
	ring->addresses = slice;
	return 0;
}

/* @fields are in the order of the descriptor's structure: the buffers last. */
static int bind_ring(const struct capio *capio, struct ring *ring,
		     const struct need *tail, const struct need *address,
		     const struct need *fields[FIELDS])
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
	return fill_in_addresses(capio, ring, address, slice);
}

static int bind_rx(const struct capio *capio, struct ring *rx)
{
	const struct need *fields[FIELDS] = {
		NEED(RXD_LENGTH, RX_RING, RO),
		NEED(RXD_STATUS, RX_RING, RW),
		NEED(RXD_ERRORS, RX_RING, RO),
		NEED(RX_BUFFER, RX_BUFFERS, RO),
	};

	return bind_ring(capio, rx, NEED(RDT, BAR0, RW),
			 NEED(RXD_ADDRESS, RX_RING, RW), fields);
}

static int bind_tx0(const struct capio *capio, struct ring *tx)
{
	const struct need *fields[FIELDS] = {
		NEED(TXD_LENGTH, TX_RING, RW),
		NEED(TXD_COMMAND, TX_RING, RW),
		NEED(TXD_STATUS, TX_RING, RW),
		NEED(TX_BUFFER, TX_BUFFERS, RW),
	};

	return bind_ring(capio, tx, NEED(TDT, BAR0, RW),
			 NEED(TXD_ADDRESS, TX_RING, RW), fields);
}

static int bind_tx1(const struct capio *capio, struct ring *tx)
{
	const struct need *fields[FIELDS] = {
		NEED(TXD1_LENGTH, TX1_RING, RW),
		NEED(TXD1_COMMAND, TX1_RING, RW),
		NEED(TXD1_STATUS, TX1_RING, RW),
		NEED(TX1_BUFFER, TX1_BUFFERS, RW),
	};

	return bind_ring(capio, tx, NEED(TDT1, BAR0, RW),
			 NEED(TXD1_ADDRESS, TX1_RING, RW), fields);
}

int e1000e_bind(const struct capio *capio, struct ring *rx, struct ring *tx)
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
