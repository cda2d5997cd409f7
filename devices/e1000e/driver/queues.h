/* SPDX-License-Identifier: BSD-2-Clause */
/* The driver's state, and the steps on a ring, wherever a frame's bytes are. */
#ifndef E1000E_QUEUES_H
#define E1000E_QUEUES_H

#ifdef E1000E_PLAIN_POINTERS
#include "../plain/pointers.h"
#else
#include "slices.h"
#endif

#include <capio/devices/e1000e.h>
#include <capio/e1000e.h>

/* Not every card pads, so we do. */
#define MIN_FRAME CAPIO_MIN_FRAME

/* A whole frame; append the CRC; report back by setting DD. */
#define SEND_COMMAND                                        \
	(E1000E_TXD_COMMAND_EOP | E1000E_TXD_COMMAND_IFCS | \
	 E1000E_TXD_COMMAND_RS)

struct rx_queue {
	struct ring ring;
	size_t next;   /* the descriptor that the next frame will be in */
	bool skipping; /* within a frame that spans descriptors */
};

struct tx_queue {
	struct ring ring;
	size_t next;   /* the descriptor to fill next; equals the tail */
	size_t oldest; /* the first that the card may still be reading */
	/* The number, from 1, of the frame whose buffer was last zeroed. */
	uint64_t zeroed_for;
};

struct e1000e {
	struct capio *capio;
	uint8_t mac[E1000E_MAC_SIZE];
	struct rx_queue rx;
	struct tx_queue tx;
	struct e1000e_counters counters;
};

/* Where the receive addresses are ours, the card has no descriptor yet. */
struct e1000e *e1000e_attach(const char *role, bool receives);

/* A ring's size is a multiple of 8, but need not be a power of two. */
static inline size_t after(const struct ring *ring, size_t index)
{
	return index + 1 == ring->size ? 0 : index + 1;
}

static inline struct rx_descriptor *rx_at(const struct rx_queue *rx,
					  size_t index)
{
	return (struct rx_descriptor *)rx->ring.descriptors + index;
}

static inline struct tx_descriptor *tx_at(const struct tx_queue *tx,
					  size_t index)
{
	return (struct tx_descriptor *)tx->ring.descriptors + index;
}

static inline size_t next_status(const struct rx_queue *rx)
{
	return GET(8, rx_at(rx, rx->next), status);
}

/* Readies a finished descriptor for reuse. False if its frame is a bad one. */
static inline __attribute__((always_inline)) bool finish_receiving(
	struct rx_queue *rx, size_t index, size_t status, size_t *length)
{
	struct rx_descriptor *descriptor = rx_at(rx, index);
	bool whole = !rx->skipping && (status & E1000E_RXD_STATUS_EOP);
	size_t errors;

	/* The stub has the card strip the CRC, so this is the frame alone. */
	*length = GET(16, descriptor, length);
	errors = GET(8, descriptor, errors);

	/* The card never clears DD, and we will come round again. */
	SET(8, descriptor, status, 0);
	rx->skipping = !(status & E1000E_RXD_STATUS_EOP);
	return whole && *length <= E1000E_RX_BUFFER_SIZE &&
	       !(errors & E1000E_RXD_ERRORS_FRAME);
}

/* Passes the oldest descriptor, if the card has sent it. There must be one. */
static inline bool finish_sending(struct tx_queue *tx)
{
	if (!(GET(8, tx_at(tx, tx->oldest), status) & E1000E_TXD_STATUS_DD))
		return false;
	capio_acquire();
	tx->oldest = after(&tx->ring, tx->oldest);
	return true;
}

/* One descriptor stays unused, or a full ring would look like an empty one. */
static inline bool has_room(struct tx_queue *tx)
{
	return after(&tx->ring, tx->next) != tx->oldest || finish_sending(tx);
}

/* The caller pads a short frame with zeros. */
static inline void describe_next(struct tx_queue *tx, size_t length)
{
	struct tx_descriptor *descriptor = tx_at(tx, tx->next);

	tx->next = after(&tx->ring, tx->next);
	SET(16, descriptor, length, length < MIN_FRAME ? MIN_FRAME : length);
	SET(8, descriptor, command, SEND_COMMAND);
	SET(8, descriptor, status, 0);
}

#endif
