// SPDX-License-Identifier: BSD-2-Clause
/*
 * The data plane of the Intel 82574L, driven through slices alone.
 *
 * Once the rings are bound, descriptor i of each points at buffer i. What is
 * left is to fill buffers and move tails. In both rings the card owns the
 * descriptors from its head up to, but not including, our tail, and sets DD
 * ("descriptor done") in each one that it has finished with.
 */
#include "queues.h"

#include <capio/e1000e-calls.h>

#include <errno.h>
#include <stdlib.h>

_Static_assert(sizeof((struct capio_frame){ 0 }.data) >= E1000E_RX_BUFFER_SIZE,
	       "a frame has room for all that a descriptor holds");

/* The address registers are the kernel's, so ask the stub. */
static int read_mac(struct e1000e *nic)
{
	uint64_t mac;

	if (capio_call(nic->capio, E1000E_CALL_GET_MAC, 0, NULL, &mac))
		return -1;
	for (size_t i = 0; i < E1000E_MAC_SIZE; i++)
		nic->mac[i] = mac >> (8 * i);
	return 0;
}

struct e1000e *e1000e_attach(const char *role, bool receives)
{
	struct e1000e *nic = calloc(1, sizeof(*nic));

	if (!nic) {
		capio_fail(ENOMEM, "e1000e: %m");
		return NULL;
	}
	nic->capio = capio_open(E1000E_DEVICE_NAME, role);
	if (!nic->capio ||
	    e1000e_bind(nic->capio, receives ? &nic->rx.ring : NULL,
			&nic->tx.ring) ||
	    read_mac(nic)) {
		e1000e_close(nic);
		return NULL;
	}
	return nic;
}

struct e1000e *e1000e_open(const char *role)
{
	struct e1000e *nic = e1000e_attach(role, true);

	if (nic && ADDRESSES(&nic->rx.ring))
		e1000e_refill(nic);
	return nic;
}

struct e1000e *e1000e_open_sender(const char *role)
{
	return e1000e_attach(role, false);
}

void e1000e_close(struct e1000e *nic)
{
	e1000e_unbind(&nic->rx.ring, &nic->tx.ring);
	if (nic->capio)
		capio_detach(nic->capio);
	free(nic);
}

const uint8_t *e1000e_mac(const struct e1000e *nic)
{
	return nic->mac;
}

const struct e1000e_counters *e1000e_counters(const struct e1000e *nic)
{
	return &nic->counters;
}

struct capio *e1000e_capio(const struct e1000e *nic)
{
	return nic->capio;
}

/* Copies out the frame in a finished descriptor, unless it is a bad one. */
static inline __attribute__((always_inline)) bool take_frame(
	struct rx_queue *rx, size_t index, size_t status,
	struct capio_frame *frame)
{
	size_t length;

	if (!finish_receiving(rx, index, status, &length))
		return false;
	frame->length = length;
	copy_from_buffer(frame->data,
			 BUFFER(&rx->ring, rx_at(rx, index), index), 0, length);
	return true;
}

/* A function of its own, so that a poll that finds nothing saves no register. */
static __attribute__((noinline)) size_t take_frames(struct e1000e *nic,
						    struct capio_frame *frames,
						    size_t room, size_t status)
{
	struct rx_queue *rx = &nic->rx;
	size_t count = 0;
	size_t last;

	do {
		capio_acquire();
		last = rx->next;
		if (take_frame(rx, last, status, &frames[count]))
			count++;
		else
			nic->counters.receive_errors++;
		rx->next = after(&rx->ring, last);
		status = next_status(rx);
	} while (status & E1000E_RXD_STATUS_DD && count < room);

	/*
	 * One write returns the whole batch. The tail stays a descriptor behind
	 * us, because a tail equal to the head means that the card has none.
	 */
	capio_release();
	SET_TAIL(&rx->ring, last);
	nic->counters.received += count;
	return count;
}

bool e1000e_pending(const struct e1000e *nic)
{
	size_t next = __atomic_load_n(&nic->rx.next, __ATOMIC_RELAXED);

	return GET(8, rx_at(&nic->rx, next), status) & E1000E_RXD_STATUS_DD;
}

size_t e1000e_receive(struct e1000e *nic, struct capio_frame *frames,
		      size_t room)
{
	size_t status = next_status(&nic->rx);

	if (__builtin_expect(!(status & E1000E_RXD_STATUS_DD), true) || !room)
		return 0;
	return take_frames(nic, frames, room, status);
}

bool e1000e_take(struct e1000e *nic, struct capio_frame *frame)
{
	struct rx_queue *rx = &nic->rx;
	size_t status = next_status(rx);
	bool good;

	if (!(status & E1000E_RXD_STATUS_DD))
		return false;
	capio_acquire();
	good = take_frame(rx, rx->next, status, frame);
	rx->next = after(&rx->ring, rx->next);
	if (good)
		nic->counters.received++;
	else
		nic->counters.receive_errors++;
	return good;
}

void e1000e_refill(struct e1000e *nic)
{
	struct rx_queue *rx = &nic->rx;

	capio_release();
	SET_TAIL(&rx->ring, (rx->next ?: rx->ring.size) - 1);
}

static const uint8_t zeros[E1000E_MAX_FRAME];

static void put_frame(struct tx_queue *tx, const struct capio_frame *frame)
{
	size_t index = tx->next;
	struct tx_descriptor *descriptor = tx_at(tx, index);
	size_t length = frame->length;

	describe_next(tx, length);
	/* The buffer still holds an older frame, which must not leak. */
	if (length < MIN_FRAME)
		copy_to_buffer(BUFFER(&tx->ring, descriptor, index), 0, zeros,
			       MIN_FRAME);
	copy_to_buffer(BUFFER(&tx->ring, descriptor, index), 0, frame->data,
		       length);
}

size_t e1000e_send(struct e1000e *nic, const struct capio_frame *frames,
		   size_t count)
{
	struct tx_queue *tx = &nic->tx;
	size_t sent;

	for (sent = 0; sent < count; sent++) {
		if (frames[sent].length > E1000E_MAX_FRAME) {
			errno = EMSGSIZE;
			break;
		}
		if (!has_room(tx)) {
			nic->counters.ring_full++;
			errno = ENOBUFS;
			break;
		}
		put_frame(tx, &frames[sent]);
	}

	/* One doorbell for the batch, once all of it is in memory. */
	if (sent) {
		capio_release();
		SET_TAIL(&tx->ring, tx->next);
	}
	nic->counters.sent += sent;
	return sent;
}

/* <capio/net.h>, whose struct capio_nic is ours. */
#define FILL_IN(name, ours) typeof(name) name __attribute__((alias(#ours)))

FILL_IN(capio_nic_open, e1000e_open);
FILL_IN(capio_nic_close, e1000e_close);
FILL_IN(capio_nic_mac, e1000e_mac);
FILL_IN(capio_nic_capio, e1000e_capio);
FILL_IN(capio_nic_counters, e1000e_counters);
FILL_IN(capio_nic_pending, e1000e_pending);
FILL_IN(capio_nic_receive, e1000e_receive);
FILL_IN(capio_nic_send, e1000e_send);
FILL_IN(capio_nic_receive_counted, e1000e_receive);
FILL_IN(capio_nic_send_counted, e1000e_send);
FILL_IN(capio_nic_take, e1000e_take);
FILL_IN(capio_nic_refill, e1000e_refill);

#ifndef E1000E_PLAIN_POINTERS

static bool narrow(struct morello_cap *dst, const struct morello_cap *buffer,
		   size_t size, uint32_t perms)
{
	return morello_derive(dst, buffer, morello_address(buffer), size,
			      perms | MORELLO_PERM_GLOBAL);
}

bool e1000e_take_in_place(struct e1000e *nic, struct morello_cap *frame)
{
	struct rx_queue *rx = &nic->rx;
	size_t index = rx->next, status = next_status(rx), length;

	if (!(status & E1000E_RXD_STATUS_DD))
		return false;
	capio_acquire();
	rx->next = after(&rx->ring, index);
	if (!finish_receiving(rx, index, status, &length)) {
		nic->counters.receive_errors++;
		return false;
	}
	nic->counters.received++;
	return narrow(frame, &rx_at(rx, index)->buffer, length,
		      MORELLO_PERM_LOAD);
}

/*
 * The whole of it, whatever length was last sent: a borrower may have written
 * more than that, or written and sent nothing.
 */
static void zero_room(struct e1000e *nic)
{
	struct tx_queue *tx = &nic->tx;

	copy_to_buffer(&tx_at(tx, tx->next)->buffer, 0, zeros, sizeof(zeros));
	tx->zeroed_for = nic->counters.sent + 1;
}

bool e1000e_room(struct e1000e *nic, struct morello_cap *room)
{
	struct tx_queue *tx = &nic->tx;

	if (!has_room(tx))
		return false;
	zero_room(nic);
	return narrow(room, &tx_at(tx, tx->next)->buffer, E1000E_MAX_FRAME,
		      MORELLO_PERM_STORE);
}

int e1000e_send_in_place(struct e1000e *nic, size_t length)
{
	struct tx_queue *tx = &nic->tx;
	struct tx_descriptor *descriptor = tx_at(tx, tx->next);

	if (length > E1000E_MAX_FRAME)
		return capio_fail(EMSGSIZE, "e1000e: cannot send %zu bytes",
				  length);
	if (!has_room(tx))
		return capio_fail(ENOBUFS, "e1000e: the ring is full");
	/* Nobody asked for this room, so it holds an older frame. */
	if (tx->zeroed_for != nic->counters.sent + 1)
		zero_room(nic);
	if (length < MIN_FRAME)
		copy_to_buffer(&descriptor->buffer, length, zeros,
			       MIN_FRAME - length);
	describe_next(tx, length);
	capio_release();
	SET_TAIL(&tx->ring, tx->next);
	nic->counters.sent++;
	return 0;
}

#endif
