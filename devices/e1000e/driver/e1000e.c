// SPDX-License-Identifier: BSD-2-Clause
/*
 * The data plane of the Intel 82574L, driven through slices alone.
 *
 * Descriptor i of each ring points at buffer i, so what is left is to fill
 * buffers and move tails. The card owns the descriptors from its head up to,
 * but not including, our tail, and sets DD ("descriptor done") in each one that
 * it has finished with.
 */
#include "queues.h"

#include <capio/e1000e-calls.h>
#include <capio/interrupt.h>
#include <stdlib.h>
#include <sys/param.h>

/* Inlined here, and a function for loans.c and mover.c. */
#define STEP inline __attribute__((always_inline))

/* Opening */

struct tx_places {
	struct capio_place tail, address, length, command, status, buffer;
};

#define TX_PLACES(n)                                                   \
	{ E1000E_TDT##n##_PLACE,	E1000E_TXD##n##_ADDRESS_PLACE, \
	  E1000E_TXD##n##_LENGTH_PLACE, E1000E_TXD##n##_COMMAND_PLACE, \
	  E1000E_TXD##n##_STATUS_PLACE, E1000E_TX##n##_BUFFER_PLACE }

/* Behind an IOMMU, the stub may leave the descriptors' addresses to us. */
static int point_at_buffers(struct capio *card, struct capio_place address,
			    struct capio_place buffer, size_t count,
			    const struct capio_slice **addresses)
{
	const struct capio_slice *buffers = capio_find(card, &buffer);
	uint64_t first;

	if (capio_call(card, E1000E_CALL_GET_ADDRESS, 0, buffers->caps, &first))
		return errno == EOPNOTSUPP ? 0 : -1;
	*addresses = capio_require(card, &address, CAPIO_ACCESS_RW, count);
	for (size_t i = 0; *addresses && i < count; i++)
		capio_write64(*addresses, i, first + i * buffer.entry_size);
	return *addresses ? 0 : -1;
}

#define BIND(queue, field, ...) \
	capio_bind_each(card, (queue)->ring, (queue)->size, field, __VA_ARGS__)

static int open_rx(struct capio *card, struct rx_queue *rx)
{
	const struct capio_place address = E1000E_RXD_ADDRESS_PLACE;
	const struct capio_place buffer = E1000E_RX_BUFFER_PLACE;

	rx->size = card->regions[address.region].info.size / address.entry_size;
	rx->ring = capio_alloc_slots(rx->size * sizeof(*rx->ring));
	if (!rx->ring)
		return capio_fail(ENOMEM, "e1000e: %m");
	return capio_bind(card, rx->tail, E1000E_RDT_PLACE) ||
	       BIND(rx, .length, E1000E_RXD_LENGTH_PLACE) ||
	       BIND(rx, .status, E1000E_RXD_STATUS_PLACE) ||
	       BIND(rx, .errors, E1000E_RXD_ERRORS_PLACE) ||
	       BIND(rx, .buffer, buffer) ||
	       point_at_buffers(card, address, buffer, rx->size,
				&rx->addresses);
}

/* The role drives the second transmit queue if it has that one's ring alone. */
static int open_tx(struct capio *card, struct tx_queue *tx)
{
	static const struct tx_places queues[] = { TX_PLACES(), TX_PLACES(1) };
	const struct tx_places *at =
		&queues[card->regions[E1000E_REGION_TX1_RING].mapped &&
			!card->regions[E1000E_REGION_TX_RING].mapped];

	tx->size = card->regions[at->address.region].info.size /
		   at->address.entry_size;
	tx->ring = capio_alloc_slots(tx->size * sizeof(*tx->ring));
	if (!tx->ring)
		return capio_fail(ENOMEM, "e1000e: %m");
	return capio_bind(card, tx->tail, at->tail) ||
	       BIND(tx, .length, at->length) ||
	       BIND(tx, .command, at->command) ||
	       BIND(tx, .status, at->status) || BIND(tx, .buffer, at->buffer) ||
	       point_at_buffers(card, at->address, at->buffer, tx->size,
				&tx->addresses);
}

/* Where the receive addresses are ours, the card has no descriptor yet. */
struct e1000e *e1000e_attach(const char *role, bool receives)
{
	struct e1000e *nic = capio_alloc_slots(sizeof(*nic));
	uint64_t mac;

	if (!nic) {
		capio_fail(ENOMEM, "e1000e: %m");
		return NULL;
	}
	nic->capio = capio_open(E1000E_DEVICE_NAME, role);
	if (!nic->capio || (receives && open_rx(nic->capio, &nic->rx)) ||
	    open_tx(nic->capio, &nic->tx) ||
	    capio_call(nic->capio, E1000E_CALL_GET_MAC, 0, NULL, &mac)) {
		e1000e_close(nic);
		return NULL;
	}
	for (size_t i = 0; i < E1000E_MAC_SIZE; i++)
		nic->mac[i] = mac >> (8 * i);
	return nic;
}

struct e1000e *e1000e_open(const char *role)
{
	struct e1000e *nic = e1000e_attach(role, true);

	if (nic && nic->rx.addresses)
		e1000e_refill(nic);
	return nic;
}

struct e1000e *e1000e_open_sender(const char *role)
{
	return e1000e_attach(role, false);
}

void e1000e_close(struct e1000e *nic)
{
	if (nic->capio)
		capio_detach(nic->capio);
	free(nic->rx.ring);
	free(nic->tx.ring);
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

CAPIO_EMBED_HANDLER(acknowledge, "driver/acknowledge.bpf.o");

struct capio_handler *capio_nic_install_handler(struct capio_nic *nic)
{
	return capio_install_handler(capio_nic_capio(nic), &acknowledge, "ICR",
				     NULL);
}

/* Receiving */

/* A ring's size is a multiple of 8, but need not be a power of two. */
static inline size_t after(size_t index, size_t size)
{
	return index + 1 == size ? 0 : index + 1;
}

STEP bool e1000e_pending(const struct e1000e *nic)
{
	size_t next = __atomic_load_n(&nic->rx.next, __ATOMIC_RELAXED);

	return capio_get(nic->rx.ring[next].status) & E1000E_RXD_STATUS_DD;
}

/* Takes the descriptor that is pending. Gives NULL if its frame is a bad one. */
STEP const struct rx_descriptor *e1000e_dequeue(struct e1000e *nic,
						size_t *length)
{
	struct rx_queue *rx = &nic->rx;
	const struct rx_descriptor *descriptor = &rx->ring[rx->next];
	bool begins = !rx->skipping, ends;

	rx->next = after(rx->next, rx->size);
	capio_acquire();
	*length = capio_get(descriptor->length); /* the card strips the CRC */
	ends = capio_get(descriptor->status) & E1000E_RXD_STATUS_EOP;
	rx->skipping = !ends;
	capio_set(descriptor->status, 0); /* the card never clears DD */
	if (!begins || !ends || *length > E1000E_RX_BUFFER_SIZE ||
	    capio_get(descriptor->errors) & E1000E_RXD_ERRORS_FRAME) {
		nic->counters.receive_errors++;
		return NULL;
	}
	nic->counters.received++;
	return descriptor;
}

/* The tail stays one behind us: equal to the head, it would give the card none. */
STEP void e1000e_refill(struct e1000e *nic)
{
	capio_release();
	capio_set(nic->rx.tail, (nic->rx.next ?: nic->rx.size) - 1);
}

static bool borrow(struct e1000e *nic, struct capio_span *packet)
{
	for (size_t length; e1000e_pending(nic); e1000e_refill(nic)) {
		const struct rx_descriptor *from = e1000e_dequeue(nic, &length);

		if (from) {
			capio_io_bound(packet->data, from->buffer, length);
			packet->size = length;
			return true;
		}
	}
	return false;
}

bool e1000e_take(struct e1000e *nic, struct capio_frame *frame)
{
	const struct rx_descriptor *from;
	size_t length;

	_Static_assert(sizeof(frame->data) >= E1000E_RX_BUFFER_SIZE, "it fits");
	if (!e1000e_pending(nic) || !(from = e1000e_dequeue(nic, &length)))
		return false;
	frame->length = length;
	capio_io_read(frame->data, from->buffer, 0, length);
	return true;
}

size_t e1000e_receive(struct e1000e *nic, struct capio_frame *frames,
		      size_t room)
{
	size_t count = 0;

	if (!room || !e1000e_pending(nic))
		return 0;
	do
		count += e1000e_take(nic, &frames[count]);
	while (count < room && e1000e_pending(nic));
	e1000e_refill(nic);
	return count;
}

/* Sending */

/* Passes the oldest descriptor, if the card has sent it. There must be one. */
STEP bool e1000e_reclaim(struct tx_queue *tx)
{
	if (!(capio_get(tx->ring[tx->oldest].status) & E1000E_TXD_STATUS_DD))
		return false;
	capio_acquire();
	tx->oldest = after(tx->oldest, tx->size);
	return true;
}

/* One descriptor stays unused, or a full ring would look like an empty one. */
static STEP bool has_room(struct e1000e *nic, size_t length)
{
	struct tx_queue *tx = &nic->tx;

	if (length <= E1000E_MAX_FRAME &&
	    (after(tx->next, tx->size) != tx->oldest || e1000e_reclaim(tx)))
		return true;
	tx->reserved = 0;
	nic->counters.ring_full += length <= E1000E_MAX_FRAME;
	errno = length <= E1000E_MAX_FRAME ? ENOBUFS : EMSGSIZE;
	return false;
}

/* Queues the next buffer. Past @length it has an older frame, which must not leak. */
STEP void e1000e_enqueue(struct e1000e *nic, size_t length)
{
	struct tx_queue *tx = &nic->tx;
	const struct tx_descriptor *to = &tx->ring[tx->next];

	tx->next = after(tx->next, tx->size);
	tx->reserved = 0;
	nic->counters.sent++;
	capio_set(to->length, MAX(length, CAPIO_MIN_FRAME));
	/* A whole frame; append the CRC; report back by setting DD. */
	capio_set(to->command, E1000E_TXD_COMMAND_EOP |
				       E1000E_TXD_COMMAND_IFCS |
				       E1000E_TXD_COMMAND_RS);
	capio_set(to->status, 0);
	if (length < CAPIO_MIN_FRAME)
		capio_io_zero(to->buffer, length, CAPIO_MIN_FRAME - length);
}

/* One doorbell for all that is queued, once it is in memory. */
STEP bool e1000e_flush(struct e1000e *nic)
{
	if (nic->tx.flushed != nic->tx.next) {
		capio_release();
		capio_set(nic->tx.tail, nic->tx.flushed = nic->tx.next);
	}
	return true;
}

bool e1000e_reserve(struct e1000e *nic, size_t size, struct capio_span *room)
{
	const struct tx_descriptor *to = &nic->tx.ring[nic->tx.next];

	if (!has_room(nic, size))
		return false;
	capio_io_bound(room->data, to->buffer, size);
	room->size = size;
	nic->tx.reserved = MAX(size, CAPIO_MIN_FRAME);
	capio_io_zero(to->buffer, 0, nic->tx.reserved);
	return true;
}

static void commit(struct e1000e *nic)
{
	if (nic->tx.reserved >= CAPIO_MIN_FRAME)
		e1000e_enqueue(nic, nic->tx.reserved);
}

size_t e1000e_send(struct e1000e *nic, const struct capio_frame *frames,
		   size_t count)
{
	size_t sent = 0;

	for (; sent < count && has_room(nic, frames[sent].length); sent++) {
		capio_io_write(nic->tx.ring[nic->tx.next].buffer, 0,
			       frames[sent].data, frames[sent].length);
		e1000e_enqueue(nic, frames[sent].length);
	}
	e1000e_flush(nic);
	return sent;
}

/* <capio/net.h>, whose struct capio_nic is ours */

#define FILL_IN(name, ours) typeof(name) name __attribute__((alias(#ours)))

FILL_IN(capio_nic_open, e1000e_open);
FILL_IN(capio_nic_close, e1000e_close);
FILL_IN(capio_nic_mac, e1000e_mac);
FILL_IN(capio_nic_capio, e1000e_capio);
FILL_IN(capio_nic_counters, e1000e_counters);
FILL_IN(capio_nic_pending, e1000e_pending);
FILL_IN(capio_nic_borrow, borrow);
FILL_IN(capio_nic_take, e1000e_take);
FILL_IN(capio_nic_refill, e1000e_refill);
FILL_IN(capio_nic_receive, e1000e_receive);
FILL_IN(capio_nic_receive_counted, e1000e_receive);
FILL_IN(capio_nic_reserve, e1000e_reserve);
FILL_IN(capio_nic_commit, commit);
FILL_IN(capio_nic_flush, e1000e_flush);
FILL_IN(capio_nic_send, e1000e_send);
FILL_IN(capio_nic_send_counted, e1000e_send);
