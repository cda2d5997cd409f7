// SPDX-License-Identifier: BSD-2-Clause
/*
 * The data plane of the Intel 82574L, driven through slices alone.
 *
 * The stub has reset the card and pointed descriptor i of each ring at buffer
 * i. What is left is to fill buffers and move tails. In both rings the card
 * owns the descriptors from its head up to, but not including, our tail, and
 * sets DD ("descriptor done") in each one that it has finished with.
 */
#include <capio/devices/e1000e.h>
#include <capio/e1000e-calls.h>
#include <capio/e1000e.h>

#include <errno.h>
#include <stdlib.h>

/* Ethernet's minimum, less the CRC. Not every card pads, so we do. */
#define MIN_FRAME 60

/* A whole frame; append the CRC; report back by setting DD. */
#define SEND_COMMAND                                        \
	(E1000E_TXD_COMMAND_EOP | E1000E_TXD_COMMAND_IFCS | \
	 E1000E_TXD_COMMAND_RS)

struct rx_queue {
	struct capio_slice tail, length, status, errors, buffer;
	uint32_t size;
	uint32_t next; /* the descriptor that the next frame will be in */
	bool skipping; /* within a frame that spans descriptors */
};

struct tx_queue {
	struct capio_slice tail, length, command, status, buffer;
	uint32_t size;
	uint32_t next;	 /* the descriptor to fill next; equals the tail */
	uint32_t oldest; /* the first that the card may still be reading */
};

struct e1000e {
	struct capio *capio;
	uint8_t mac[E1000E_MAC_SIZE];
	struct rx_queue rx;
	struct tx_queue tx;
	struct e1000e_counters counters;
};

/* What the driver needs of a slice, in the device map's terms. */
struct need {
	struct capio_slice *slice;
	const char *name;
	uint32_t region, offset, size;
	enum capio_access access;
};

#define NEED(slice, name, region, access) \
	{ slice,                          \
	  #name,                          \
	  E1000E_REGION_##region,         \
	  E1000E_##name,                  \
	  E1000E_##name##_SIZE,           \
	  CAPIO_ACCESS_##access }

static uint32_t ring_size(const struct capio *capio, uint32_t region)
{
	return capio->regions[region].info.size / E1000E_TX_RING_ENTRY_SIZE;
}

/* A register is one capability; the others repeat for each descriptor. */
static int find_slice(const struct capio *capio, const struct need *need,
		      uint32_t descriptors)
{
	const struct capio_slice *slice = capio_slice(capio, need->name);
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
	*need->slice = *slice;
	return 0;
}

static int find_slices(struct e1000e *nic)
{
	struct rx_queue *rx = &nic->rx;
	struct tx_queue *tx = &nic->tx;
	const struct need rx_needs[] = {
		NEED(&rx->tail, RDT, BAR0, RW),
		NEED(&rx->length, RXD_LENGTH, RX_RING, RO),
		NEED(&rx->status, RXD_STATUS, RX_RING, RW),
		NEED(&rx->errors, RXD_ERRORS, RX_RING, RO),
		NEED(&rx->buffer, RX_BUFFER, RX_BUFFERS, RO),
	};
	const struct need tx_needs[] = {
		NEED(&tx->tail, TDT, BAR0, RW),
		NEED(&tx->length, TXD_LENGTH, TX_RING, RW),
		NEED(&tx->command, TXD_COMMAND, TX_RING, RW),
		NEED(&tx->status, TXD_STATUS, TX_RING, RW),
		NEED(&tx->buffer, TX_BUFFER, TX_BUFFERS, RW),
	};

	rx->size = ring_size(nic->capio, E1000E_REGION_RX_RING);
	tx->size = ring_size(nic->capio, E1000E_REGION_TX_RING);
	for (size_t i = 0; i < sizeof(rx_needs) / sizeof(*rx_needs); i++)
		if (find_slice(nic->capio, &rx_needs[i], rx->size))
			return -1;
	for (size_t i = 0; i < sizeof(tx_needs) / sizeof(*tx_needs); i++)
		if (find_slice(nic->capio, &tx_needs[i], tx->size))
			return -1;
	return 0;
}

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

struct e1000e *e1000e_open(const char *role)
{
	struct e1000e *nic = calloc(1, sizeof(*nic));

	if (!nic) {
		capio_fail(ENOMEM, "e1000e: %m");
		return NULL;
	}
	nic->capio = capio_open(E1000E_DEVICE_NAME, role);
	if (!nic->capio || find_slices(nic) || read_mac(nic)) {
		e1000e_close(nic);
		return NULL;
	}
	return nic;
}

void e1000e_close(struct e1000e *nic)
{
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

/* A ring's size is a multiple of 8, but need not be a power of two. */
static uint32_t after(uint32_t index, uint32_t size)
{
	return index + 1 == size ? 0 : index + 1;
}

/* Copies out the frame in a finished descriptor, unless it is a bad one. */
static bool take_frame(struct rx_queue *rx, uint8_t status,
		       struct e1000e_frame *frame)
{
	bool whole = !rx->skipping && (status & E1000E_RXD_STATUS_EOP);

	rx->skipping = !(status & E1000E_RXD_STATUS_EOP);
	/* The stub has the card strip the CRC, so this is the frame alone. */
	frame->length = capio_read16(&rx->length, rx->next);
	if (!whole || frame->length > sizeof(frame->data) ||
	    capio_read8(&rx->errors, rx->next) & E1000E_RXD_ERRORS_FRAME)
		return false;
	capio_copy_from(frame->data, &rx->buffer.caps[rx->next], 0,
			frame->length);
	return true;
}

bool e1000e_pending(const struct e1000e *nic)
{
	uint32_t next = __atomic_load_n(&nic->rx.next, __ATOMIC_RELAXED);

	return capio_read8(&nic->rx.status, next) & E1000E_RXD_STATUS_DD;
}

size_t e1000e_receive(struct e1000e *nic, struct e1000e_frame *frames,
		      size_t room)
{
	struct rx_queue *rx = &nic->rx;
	uint32_t last = rx->size; /* none yet */
	size_t count = 0;

	while (count < room) {
		uint8_t status = capio_read8(&rx->status, rx->next);

		if (!(status & E1000E_RXD_STATUS_DD))
			break;
		capio_acquire();
		if (take_frame(rx, status, &frames[count]))
			count++;
		else
			nic->counters.receive_errors++;

		/* The card never clears DD, and we will come round again. */
		capio_write8(&rx->status, rx->next, 0);
		last = rx->next;
		rx->next = after(rx->next, rx->size);
	}

	/*
	 * One write returns the whole batch. The tail stays a descriptor behind
	 * us, because a tail equal to the head means that the card has none.
	 */
	if (last != rx->size) {
		capio_release();
		capio_write32(&rx->tail, 0, last);
	}
	nic->counters.received += count;
	return count;
}

/* One descriptor stays unused, or a full ring would look like an empty one. */
static bool has_room(struct tx_queue *tx)
{
	if (after(tx->next, tx->size) != tx->oldest)
		return true;
	if (!(capio_read8(&tx->status, tx->oldest) & E1000E_TXD_STATUS_DD))
		return false;
	capio_acquire();
	tx->oldest = after(tx->oldest, tx->size);
	return true;
}

static void put_frame(struct tx_queue *tx, const struct e1000e_frame *frame)
{
	static const uint8_t zeros[MIN_FRAME];
	const struct morello_cap *buffer = &tx->buffer.caps[tx->next];
	uint16_t length = frame->length;

	capio_copy_to(buffer, 0, frame->data, length);
	/* The buffer still holds an older frame, which must not leak. */
	if (length < MIN_FRAME) {
		capio_copy_to(buffer, length, zeros, MIN_FRAME - length);
		length = MIN_FRAME;
	}
	capio_write16(&tx->length, tx->next, length);
	capio_write8(&tx->command, tx->next, SEND_COMMAND);
	capio_write8(&tx->status, tx->next, 0);
	tx->next = after(tx->next, tx->size);
}

size_t e1000e_send(struct e1000e *nic, const struct e1000e_frame *frames,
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
		capio_write32(&tx->tail, 0, tx->next);
	}
	nic->counters.sent += sent;
	return sent;
}
