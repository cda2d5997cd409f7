/* SPDX-License-Identifier: BSD-2-Clause */
/* The driver's state, and the steps that loans.c and mover.c build on. */
#ifndef E1000E_QUEUES_H
#define E1000E_QUEUES_H

#include <capio/devices/e1000e.h>
#include <capio/e1000e.h>

/* A descriptor has its buffer's address too, so we get a pointer to each field. */
struct rx_descriptor {
	CAPIO_IO(const volatile uint16_t) length;
	CAPIO_IO(const volatile uint8_t) errors;
	CAPIO_IO(volatile uint8_t) status;
	CAPIO_IO(const uint8_t) buffer;
};

struct tx_descriptor {
	CAPIO_IO(volatile uint16_t) length;
	CAPIO_IO(volatile uint8_t) command;
	CAPIO_IO(volatile uint8_t) status;
	CAPIO_IO(uint8_t) buffer;
};

struct rx_queue {
	CAPIO_IO(volatile uint32_t) tail;
	struct rx_descriptor *ring;
	const struct capio_slice *addresses; /* NULL if they are the stub's */
	size_t size;
	size_t next;   /* the descriptor that the next frame will be in */
	bool skipping; /* within a frame that spans descriptors */
};

struct tx_queue {
	CAPIO_IO(volatile uint32_t) tail;
	struct tx_descriptor *ring;
	const struct capio_slice *addresses;
	size_t size;
	size_t next;	 /* the descriptor to fill next */
	size_t flushed;	 /* what the tail was last set to */
	size_t oldest;	 /* the first that the card may still be reading */
	size_t reserved; /* bytes of the next buffer that were zeroed and lent */
};

struct e1000e {
	struct capio *capio;
	struct rx_queue rx;
	struct tx_queue tx;
	struct e1000e_counters counters;
	uint8_t mac[E1000E_MAC_SIZE];
};

struct e1000e *e1000e_attach(const char *role, bool receives);
const struct rx_descriptor *e1000e_dequeue(struct e1000e *nic, size_t *length);
bool e1000e_reclaim(struct tx_queue *tx);
bool e1000e_reserve(struct e1000e *nic, size_t size, struct capio_span *room);
void e1000e_enqueue(struct e1000e *nic, size_t length);
bool e1000e_flush(struct e1000e *nic);

#endif
