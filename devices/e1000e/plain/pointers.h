/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * In place of slices.h, to measure what slices cost: plain pointers into whole
 * pages, as a driver has without capabilities. Nothing protects the card.
 */
#ifndef E1000E_POINTERS_H
#define E1000E_POINTERS_H

#include <capio/capio.h>
#include <capio/devices/e1000e.h>

struct rx_descriptor {
	uint64_t address;
	uint16_t length, checksum;
	uint8_t status, errors;
	uint16_t vlan;
};

struct tx_descriptor {
	uint64_t address;
	uint16_t length;
	uint8_t checksum_offset, command, status, checksum_start;
	uint16_t vlan;
};

struct ring {
	void *descriptors;
	volatile uint32_t *tail;
	uint8_t (*buffers)[E1000E_TX_BUFFER_SIZE];
	size_t size;
};

int e1000e_bind(struct capio *capio, struct ring *rx, struct ring *tx);
void e1000e_unbind(struct ring *rx, struct ring *tx);

/* Not volatile, which would only hinder the compiler: the barriers suffice. */
#define GET(bits, descriptor, field)	    ((descriptor)->field)
#define SET(bits, descriptor, field, value) ((descriptor)->field = (value))
#define SET_TAIL(ring, value)		    (*(ring)->tail = (value))

/* Under whole pages the stub fills in the descriptors' addresses. */
#define ADDRESSES(ring) NULL

#define BUFFER(ring, descriptor, index) \
	((void)(descriptor), (ring)->buffers[index])
void copy_from_buffer(void *memory, const uint8_t *buffer, size_t offset,
		      size_t size);
void copy_to_buffer(uint8_t *buffer, size_t offset, const void *memory,
		    size_t size);

#endif
