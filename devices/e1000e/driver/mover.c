// SPDX-License-Identifier: BSD-2-Clause
/*
 * Frames in movable buffers. A buffer is received into only once: the kernel
 * scrubs it between frames, so the tail of one never reaches another's reader.
 */
#include "queues.h"

#include <capio/e1000e-buffers.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

/* Each way. The rest of the quota is for what the caller and its peers hold. */
#define DEPTH (CAPIO_BUFFER_QUOTA / 4)

/* The buffers that the card is to use, in the order of their descriptors. */
struct posted {
	struct capio_message ring[DEPTH];
	size_t first, count;
	bool lent; /* or else the card has buffers of its own, and we copy */
};

struct e1000e_mover {
	struct e1000e *nic;
	struct capio_buffers *buffers;
	struct posted rx, tx;
};

static void push(struct posted *posted, const struct capio_message *buffer)
{
	posted->ring[(posted->first + posted->count++) % DEPTH] = *buffer;
}

static struct capio_message pop(struct posted *posted)
{
	posted->count--;
	return posted->ring[posted->first++ % DEPTH];
}

static void point(const struct e1000e_mover *mover,
		  const struct capio_slice *addresses, size_t index,
		  const struct capio_message *buffer)
{
	capio_write64(addresses, index,
		      capio_buffer_device_address(mover->buffers, buffer));
}

/* Gets buffers for frames to come, once half of the last lot have gone. */
static int replenish(struct e1000e_mover *mover)
{
	struct capio_message fresh[CAPIO_BUFFER_BATCH];
	struct rx_queue *rx = &mover->nic->rx;
	size_t depth = MIN(DEPTH, rx->size - 1);
	size_t count = MIN(CAPIO_BUFFER_BATCH, depth - mover->rx.count);
	size_t tail = (rx->next + mover->rx.count) % rx->size;

	if (mover->rx.count > depth / 2)
		return 0;
	if (capio_buffer_alloc(mover->buffers, fresh, count))
		return errno == EDQUOT || errno == ENOMEM ? 0 : -1;
	if (mover->rx.lent && capio_buffer_lend(mover->buffers, fresh, count)) {
		capio_buffer_free(mover->buffers, fresh, count);
		return -1;
	}
	for (size_t i = 0; i < count; i++, tail = (tail + 1) % rx->size) {
		push(&mover->rx, &fresh[i]);
		if (mover->rx.lent)
			point(mover, rx->addresses, tail, &fresh[i]);
	}
	if (mover->rx.lent) {
		capio_release();
		capio_set(rx->tail, tail);
	}
	return 0;
}

/* The card uses our buffers if we can both point it at them and lend them. */
static int start(struct e1000e_mover *mover)
{
	struct e1000e *nic = mover->nic;

	if (!capio_buffers_bind(mover->buffers, nic->capio)) {
		mover->rx.lent = nic->rx.addresses;
		mover->tx.lent = nic->tx.addresses;
	} else if (errno != EOPNOTSUPP) {
		return -1;
	}
	if (!mover->rx.lent)
		e1000e_refill(nic);
	return replenish(mover);
}

struct e1000e_mover *e1000e_mover_open(const char *role,
				       struct capio_buffers *buffers)
{
	struct e1000e_mover *mover = calloc(1, sizeof(*mover));

	if (!mover) {
		capio_fail(ENOMEM, "e1000e: %m");
		return NULL;
	}
	mover->buffers = buffers;
	mover->nic = e1000e_attach(role, true);
	if (mover->nic && !start(mover))
		return mover;
	e1000e_mover_close(mover);
	return NULL;
}

static void free_all(const struct e1000e_mover *mover, struct posted *posted)
{
	while (posted->count) {
		struct capio_message buffer = pop(posted);

		capio_buffer_free(mover->buffers, &buffer, 1);
	}
}

void e1000e_mover_close(struct e1000e_mover *mover)
{
	int error = errno;

	/* First, so that the card does not reach for a buffer that has gone. */
	if (mover->nic)
		e1000e_close(mover->nic);
	free_all(mover, &mover->rx);
	free_all(mover, &mover->tx);
	free(mover);
	errno = error;
}

const struct e1000e *e1000e_mover_nic(const struct e1000e_mover *mover)
{
	return mover->nic;
}

bool e1000e_mover_copies(const struct e1000e_mover *mover)
{
	return !mover->rx.lent || !mover->tx.lent;
}

/* Takes the descriptor that is pending. False if its frame is bad. */
static bool take(struct e1000e_mover *mover, struct capio_message *frame)
{
	size_t length;
	const struct rx_descriptor *from = e1000e_dequeue(mover->nic, &length);
	CAPIO_IO(uint8_t) data;

	*frame = pop(&mover->rx);
	if (!from) {
		capio_buffer_free(mover->buffers, frame, 1);
		return false;
	}
	frame->length = length;
	if (!mover->rx.lent) {
		capio_io_from_cap(data,
				  capio_buffer_cap(mover->buffers, frame));
		capio_io_copy(data, 0, from->buffer, 0, length);
	}
	return true;
}

ssize_t e1000e_mover_receive(struct e1000e_mover *mover,
			     struct capio_message *frames, size_t room)
{
	size_t count = 0;
	bool taken = false;

	if (replenish(mover))
		return -1;
	while (count < room && mover->rx.count && e1000e_pending(mover->nic)) {
		count += take(mover, &frames[count]);
		taken = true;
	}
	if (taken && !mover->rx.lent)
		e1000e_refill(mover->nic);
	return count;
}

static int free_sent(struct e1000e_mover *mover)
{
	struct capio_message sent[CAPIO_BUFFER_BATCH];
	struct tx_queue *tx = &mover->nic->tx;
	size_t count = 0;

	while (count < CAPIO_BUFFER_BATCH && mover->tx.count &&
	       e1000e_reclaim(tx))
		sent[count++] = pop(&mover->tx);
	return count ? capio_buffer_free(mover->buffers, sent, count) : 0;
}

static void put(struct e1000e_mover *mover, const struct capio_message *frame)
{
	struct tx_queue *tx = &mover->nic->tx;
	CAPIO_IO(uint8_t) data;

	capio_io_from_cap(data, capio_buffer_cap(mover->buffers, frame));
	if (mover->tx.lent) {
		if (frame->length < CAPIO_MIN_FRAME)
			capio_io_zero(data, frame->length,
				      CAPIO_MIN_FRAME - frame->length);
		point(mover, tx->addresses, tx->next, frame);
	} else {
		capio_io_copy(tx->ring[tx->next].buffer, 0, data, 0,
			      frame->length);
	}
	e1000e_enqueue(mover->nic, frame->length);
	push(&mover->tx, frame);
}

ssize_t e1000e_mover_send(struct e1000e_mover *mover,
			  const struct capio_message *frames, size_t count)
{
	struct e1000e *nic = mover->nic;
	size_t room, sent = 0;

	if (free_sent(mover))
		return -1;
	room = MIN(DEPTH, nic->tx.size - 1) - mover->tx.count;
	room = MIN(room, CAPIO_BUFFER_BATCH);
	while (sent < count && sent < room &&
	       frames[sent].length <= E1000E_MAX_FRAME)
		sent++;
	if (sent) {
		if (mover->tx.lent &&
		    capio_buffer_lend(mover->buffers, frames, sent))
			return -1;
		for (size_t i = 0; i < sent; i++)
			put(mover, &frames[i]);
		e1000e_flush(nic);
	}
	if (sent < count) {
		errno = sent < room ? EMSGSIZE : ENOBUFS;
		nic->counters.ring_full += errno == ENOBUFS;
	}
	return sent;
}
