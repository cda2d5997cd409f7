// SPDX-License-Identifier: BSD-2-Clause
/*
 * A polling virtio-net driver. The stub has tied offer i to descriptor i and
 * buffer i, and the device uses buffers in order. So each queue is two counters:
 * the driver advances the available index, and the device the used one.
 */
#include <capio/devices/virtio-net.h>
#include <capio/interrupt.h>
#include <capio/net.h>
#include <errno.h>
#include <stdlib.h>

#define HEADER_SIZE VIRTIO_NET_TX_HEADER_SIZE
/* An element of a used ring is a descriptor's number, and then a length. */
#define USED_SIZE   8
#define USED_LENGTH 4

struct queue {
	const struct capio_slice *doorbell, *available_index;
	const struct capio_slice *used_flags, *used_index, *frames;
	uint16_t number, entries;
	uint16_t
		next; /* frames received or sent so far; it wraps as the indices do */
};

struct capio_nic {
	struct capio *capio;
	struct queue rx, tx;
	const struct capio_slice *rx_used, *tx_length;
	uint8_t mac[CAPIO_MAC_SIZE];
};

/* Makes all buffers before @index the device's. */
static void offer(const struct queue *queue, uint16_t index)
{
	capio_release();
	capio_write16(queue->available_index, 0, index);
	capio_release(); /* the device must see the index before we read its flags */
	if (!(capio_read16(queue->used_flags, 0) &
	      VIRTIO_NET_RX_USED_FLAGS_NO_NOTIFY))
		capio_write16(queue->doorbell, 0, queue->number);
}

#define FIND(name)             \
	capio_find(nic->capio, \
		   &(const struct capio_place)VIRTIO_NET_##name##_PLACE)

static bool find_slices(struct capio_nic *nic)
{
	struct queue *rx = &nic->rx, *tx = &nic->tx;

	return (rx->doorbell = FIND(RX_NOTIFY)) &&
	       (rx->available_index = FIND(RX_AVAILABLE_INDEX)) &&
	       (rx->used_flags = FIND(RX_USED_FLAGS)) &&
	       (rx->used_index = FIND(RX_USED_INDEX)) &&
	       (rx->frames = FIND(RX_FRAME)) &&
	       (nic->rx_used = FIND(RX_USED_RING)) &&
	       (tx->doorbell = FIND(TX_NOTIFY)) &&
	       (tx->available_index = FIND(TX_AVAILABLE_INDEX)) &&
	       (tx->used_flags = FIND(TX_USED_FLAGS)) &&
	       (tx->used_index = FIND(TX_USED_INDEX)) &&
	       (tx->frames = FIND(TX_FRAME)) &&
	       (nic->tx_length = FIND(TXD_LENGTH));
}

struct capio_nic *capio_nic_open(const char *role)
{
	struct capio_nic *nic = calloc(1, sizeof(*nic));
	const struct capio_slice *mac;

	if (!nic) {
		capio_fail(ENOMEM, "no memory for the driver");
		return NULL;
	}
	nic->capio = capio_open(VIRTIO_NET_DEVICE_NAME, role);
	if (!nic->capio || !find_slices(nic) || !(mac = FIND(MAC))) {
		capio_nic_close(nic);
		return NULL;
	}
	for (int i = 0; i < CAPIO_MAC_SIZE; i++)
		nic->mac[i] = morello_load8(mac->caps, i);

	const struct capio_region *regions = nic->capio->regions;

	nic->rx.entries = regions[VIRTIO_NET_REGION_RX_RING].info.size /
			  VIRTIO_NET_RX_RING_ENTRY_SIZE;
	nic->tx.entries = regions[VIRTIO_NET_REGION_TX_RING].info.size /
			  VIRTIO_NET_TX_RING_ENTRY_SIZE;
	nic->tx.number = 1;
	offer(&nic->rx, nic->rx.entries);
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

bool capio_nic_pending(const struct capio_nic *nic)
{
	return capio_read16(nic->rx.used_index, 0) !=
	       __atomic_load_n(&nic->rx.next, __ATOMIC_RELAXED);
}

size_t capio_nic_receive(struct capio_nic *nic, struct capio_frame *frames,
			 size_t room)
{
	struct queue *rx = &nic->rx;
	uint16_t next = rx->next, used = capio_read16(rx->used_index, 0);
	size_t count = 0;

	if (next == used)
		return 0;
	capio_acquire();
	for (; next != used && count < room; next++) {
		size_t slot = next & (rx->entries - 1);
		uint32_t length =
			morello_load32(nic->rx_used->caps,
				       slot * USED_SIZE + USED_LENGTH) -
			HEADER_SIZE;

		if (length > VIRTIO_NET_RX_FRAME_SIZE)
			continue;
		capio_copy_from(frames[count].data, &rx->frames->caps[slot], 0,
				length);
		frames[count++].length = length;
	}
	__atomic_store_n(&rx->next, next, __ATOMIC_RELAXED);
	offer(rx, next + rx->entries);
	return count;
}

size_t capio_nic_send(struct capio_nic *nic, const struct capio_frame *frames,
		      size_t count)
{
	static const uint8_t zeros[CAPIO_MIN_FRAME];
	struct queue *tx = &nic->tx;
	uint16_t in_flight = tx->next - capio_read16(tx->used_index, 0);
	size_t room = tx->entries - in_flight;

	if (count > room)
		count = room;
	if (!count)
		return 0;
	capio_acquire();
	for (size_t i = 0; i < count; i++) {
		size_t slot = tx->next++ & (tx->entries - 1),
		       length = frames[i].length;
		const struct morello_cap *buffer = &tx->frames->caps[slot];

		capio_copy_to(buffer, 0, frames[i].data, length);
		if (length < CAPIO_MIN_FRAME) {
			capio_copy_to(buffer, length, zeros,
				      CAPIO_MIN_FRAME - length);
			length = CAPIO_MIN_FRAME;
		}
		capio_write16(nic->tx_length, slot, HEADER_SIZE + length);
	}
	offer(tx, tx->next);
	return count;
}

CAPIO_EMBED_HANDLER(acknowledge, "driver/acknowledge.bpf.o");

struct capio_handler *capio_nic_install_handler(struct capio_nic *nic)
{
	return capio_install_handler(nic->capio, &acknowledge, "ISR", NULL);
}
