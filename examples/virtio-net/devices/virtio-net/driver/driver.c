// SPDX-License-Identifier: BSD-2-Clause
/*
 * A polling virtio-net driver. The stub has tied offer i to descriptor i and
 * buffer i, and the device uses buffers in order. So each queue is two counters:
 * the driver advances the available index, and the device the used one.
 */
#include <capio/devices/virtio-net.h>
#include <capio/interrupt.h>
#include <capio/io.h>
#include <capio/net.h>

#include <errno.h>
#include <stdlib.h>

#define HEADER_SIZE VIRTIO_NET_TX_HEADER_SIZE
#define MAX_ENTRIES 256

struct queue {
	CAPIO_IO(volatile uint16_t) doorbell, available_index;
	CAPIO_IO(const volatile uint16_t) used_flags, used_index;
	uint16_t number, entries;
	/* These wrap, as the device's indices do. */
	uint16_t next;	  /* frames taken, or queued, so far */
	uint16_t offered; /* what the available index was last set to */
};

struct used_element {
	uint32_t descriptor, length;
};

struct rx_entry {
	CAPIO_IO(const uint8_t) frame;
};

struct tx_entry {
	CAPIO_IO(uint8_t) frame;
	CAPIO_IO(volatile uint16_t) length;
};

struct capio_nic {
	struct capio *capio;
	struct queue rx, tx;
	struct tx_entry *reserved; /* written, but not yet queued */
	struct capio_nic_counters counters;
	uint8_t mac[CAPIO_MAC_SIZE];
	CAPIO_IO(const volatile struct used_element) rx_used;
	struct rx_entry rx_ring[MAX_ENTRIES];
	struct tx_entry tx_ring[MAX_ENTRIES];
};

/* Makes all buffers before @index the device's. */
static void offer(struct queue *queue, uint16_t index)
{
	if (index == queue->offered)
		return;
	queue->offered = index;
	capio_release();
	capio_set(queue->available_index, index);
	capio_release(); /* the device must see the index before we read its flags */
	if (!(capio_get(queue->used_flags) &
	      VIRTIO_NET_RX_USED_FLAGS_NO_NOTIFY))
		capio_set(queue->doorbell, queue->number);
}

/* Opening and closing */

#define BIND(pointer, name) \
	capio_bind(nic->capio, pointer, VIRTIO_NET_##name##_PLACE)
#define BIND_EACH(ring, count, member, name)             \
	capio_bind_each(nic->capio, ring, count, member, \
			VIRTIO_NET_##name##_PLACE)
#define ENTRIES(ring)                                              \
	(nic->capio->regions[VIRTIO_NET_REGION_##ring].info.size / \
	 VIRTIO_NET_##ring##_ENTRY_SIZE)

static int bind_rx(struct capio_nic *nic)
{
	struct queue *rx = &nic->rx;

	rx->entries = ENTRIES(RX_RING);
	return BIND(rx->doorbell, RX_NOTIFY) ||
	       BIND(rx->available_index, RX_AVAILABLE_INDEX) ||
	       BIND(rx->used_flags, RX_USED_FLAGS) ||
	       BIND(rx->used_index, RX_USED_INDEX) ||
	       BIND(nic->rx_used, RX_USED_RING) ||
	       BIND_EACH(nic->rx_ring, rx->entries, .frame, RX_FRAME);
}

static int bind_tx(struct capio_nic *nic)
{
	struct queue *tx = &nic->tx;

	tx->number = 1;
	tx->entries = ENTRIES(TX_RING);
	return BIND(tx->doorbell, TX_NOTIFY) ||
	       BIND(tx->available_index, TX_AVAILABLE_INDEX) ||
	       BIND(tx->used_flags, TX_USED_FLAGS) ||
	       BIND(tx->used_index, TX_USED_INDEX) ||
	       BIND_EACH(nic->tx_ring, tx->entries, .frame, TX_FRAME) ||
	       BIND_EACH(nic->tx_ring, tx->entries, .length, TXD_LENGTH);
}

static int read_mac(struct capio_nic *nic)
{
	CAPIO_IO(const volatile uint8_t) mac;

	if (BIND(mac, MAC))
		return -1;
	for (int i = 0; i < CAPIO_MAC_SIZE; i++)
		nic->mac[i] = capio_get_at(mac, [i]);
	return 0;
}

struct capio_nic *capio_nic_open(const char *role)
{
	struct capio_nic *nic = calloc(1, sizeof(*nic));

	if (!nic) {
		capio_fail(ENOMEM, "no memory for the driver");
		return NULL;
	}
	nic->capio = capio_open(VIRTIO_NET_DEVICE_NAME, role);
	if (!nic->capio || bind_rx(nic) || bind_tx(nic) || read_mac(nic)) {
		capio_nic_close(nic);
		return NULL;
	}
	capio_nic_refill(nic);
	return nic;
}

void capio_nic_close(struct capio_nic *nic)
{
	if (nic->capio)
		capio_detach(nic->capio);
	free(nic);
}

const uint8_t *capio_nic_mac(const struct capio_nic *nic)
{
	return nic->mac;
}

const struct capio_nic_counters *capio_nic_counters(const struct capio_nic *nic)
{
	return &nic->counters;
}

CAPIO_EMBED_HANDLER(acknowledge, "driver/acknowledge.bpf.o");

struct capio_handler *capio_nic_install_handler(struct capio_nic *nic)
{
	return capio_install_handler(nic->capio, &acknowledge, "ISR", NULL);
}

/* Receiving */

bool capio_nic_pending(const struct capio_nic *nic)
{
	return capio_get(nic->rx.used_index) !=
	       __atomic_load_n(&nic->rx.next, __ATOMIC_RELAXED);
}

bool capio_nic_borrow(struct capio_nic *nic, struct capio_span *packet)
{
	struct queue *rx = &nic->rx;

	while (capio_nic_pending(nic)) {
		size_t slot = rx->next & (rx->entries - 1);
		uint32_t size;

		capio_acquire();
		size = capio_get_at(nic->rx_used, [slot].length) - HEADER_SIZE;
		__atomic_store_n(&rx->next, rx->next + 1, __ATOMIC_RELAXED);
		if (size <= VIRTIO_NET_RX_FRAME_SIZE) {
			capio_io_bound(packet->data, nic->rx_ring[slot].frame,
				       size);
			packet->size = size;
			nic->counters.received++;
			return true;
		}
		/* A caller that gets no frame need not refill. */
		nic->counters.receive_errors++;
		capio_nic_refill(nic);
	}
	return false;
}

void capio_nic_refill(struct capio_nic *nic)
{
	offer(&nic->rx, nic->rx.next + nic->rx.entries);
}

bool capio_nic_take(struct capio_nic *nic, struct capio_frame *frame)
{
	struct capio_span packet;

	if (!capio_nic_borrow(nic, &packet))
		return false;
	capio_io_read(frame->data, packet.data, 0, packet.size);
	frame->length = packet.size;
	return true;
}

size_t capio_nic_receive(struct capio_nic *nic, struct capio_frame *frames,
			 size_t room)
{
	size_t count = 0;

	while (count < room && capio_nic_take(nic, &frames[count]))
		count++;
	capio_nic_refill(nic);
	return count;
}

/* Sending */

/* Reserves the next entry. Of its @size bytes, those from @kept on are zeroed. */
static bool reserve(struct capio_nic *nic, size_t size, size_t kept)
{
	struct queue *tx = &nic->tx;
	uint16_t in_use = tx->next - capio_get(tx->used_index);
	size_t padded = size < CAPIO_MIN_FRAME ? CAPIO_MIN_FRAME : size;

	nic->reserved = NULL;
	if (size > CAPIO_MAX_FRAME) {
		errno = EMSGSIZE;
		return false;
	}
	if (in_use == tx->entries) {
		nic->counters.ring_full++;
		errno = ENOBUFS;
		return false;
	}
	capio_acquire();
	nic->reserved = &nic->tx_ring[tx->next & (tx->entries - 1)];
	capio_io_zero(nic->reserved->frame, kept, padded - kept);
	capio_set(nic->reserved->length, HEADER_SIZE + padded);
	return true;
}

bool capio_nic_reserve(struct capio_nic *nic, size_t size,
		       struct capio_span *room)
{
	if (!reserve(nic, size, 0))
		return false;
	capio_io_bound(room->data, nic->reserved->frame, size);
	room->size = size;
	return true;
}

void capio_nic_commit(struct capio_nic *nic)
{
	if (!nic->reserved)
		return;
	nic->reserved = NULL;
	nic->tx.next++;
	nic->counters.sent++;
}

bool capio_nic_flush(struct capio_nic *nic)
{
	offer(&nic->tx, nic->tx.next);
	return true;
}

size_t capio_nic_send(struct capio_nic *nic, const struct capio_frame *frames,
		      size_t count)
{
	size_t sent = 0;

	for (; sent < count; sent++) {
		size_t size = frames[sent].length;

		if (!reserve(nic, size, size))
			break;
		capio_io_write(nic->reserved->frame, 0, frames[sent].data,
			       size);
		capio_nic_commit(nic);
	}
	capio_nic_flush(nic);
	return sent;
}
