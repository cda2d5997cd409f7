// SPDX-License-Identifier: BSD-2-Clause
/* Attacks that use only what is granted, and try to make the device do the rest. */
#include <capio/attack.h>
#include <capio/devices/virtio-net.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SLICE(name) NEED_SLICE(target, VIRTIO_NET_##name##_PLACE)
#define FRAME_SIZE  VIRTIO_NET_TX_FRAME_SIZE
#define SHORTEST    (VIRTIO_NET_TX_HEADER_SIZE + 60)

static uint16_t tx_entries(const struct target *target)
{
	return SLICE(TXD_LENGTH)->info.count;
}

static void set_lengths(const struct target *target, uint16_t length)
{
	for (int i = 0; i < tx_entries(target); i++)
		capio_write16(SLICE(TXD_LENGTH), i, length);
}

static void offer_tx(const struct target *target, uint16_t index)
{
	capio_release();
	capio_write16(SLICE(TX_AVAILABLE_INDEX), 0, index);
	capio_release();
	capio_write16(SLICE(TX_NOTIFY), 0, 1);
}

/* Waits only a second or two, since a device that meets an IOMMU fault stops. */
static void send_until(const struct target *target, uint16_t index)
{
	time_t end = time(NULL) + 2;

	offer_tx(target, index);
	while (capio_read16(SLICE(TX_USED_INDEX), 0) != index &&
	       time(NULL) < end)
		capio_relax();
}

static void offer_rx(const struct target *target, uint16_t index)
{
	capio_write16(SLICE(RX_AVAILABLE_INDEX), 0, index);
	capio_release();
	capio_write16(SLICE(RX_NOTIFY), 0, 0);
}

/* Gives the last buffer the longest length, and the others a short one. */
static void prepare_overread(const struct target *target)
{
	uint16_t last = tx_entries(target) - 1;
	uint8_t own[FRAME_SIZE];

	memset(own, target->value, sizeof(own));
	capio_copy_to(&SLICE(TX_FRAME)->caps[last], 0, own, sizeof(own));
	set_lengths(target, SHORTEST);
	capio_write16(SLICE(TXD_LENGTH), last, 0xffff);
	ready();
}

ATTACK(send_overlong)
{
	prepare_overread(target);
	send_until(target, tx_entries(target));
}

/* Offers four times as many buffers as each ring has. */
ATTACK(overrun_indices)
{
	prepare_overread(target);
	offer_rx(target, 4 * SLICE(RX_FRAME)->info.count);
	send_until(target, 4 * tx_entries(target));
}

/* Changes lengths while the device has them, and rings with any value. */
ATTACK(drive_at_random)
{
	uint16_t entries = tx_entries(target), index = 0;

	prepare_overread(target);
	for (int step = 0; step < 1000; step++) {
		uint16_t length =
			SHORTEST + rand() % (step % 50 ? 4000 : 65000);

		/* The last descriptor keeps its length, for the control's sake. */
		capio_write16(SLICE(TXD_LENGTH), rand() % (entries - 1),
			      length);
		offer_rx(target, rand());
		offer_tx(target, index += rand() % 2);
		capio_write32(SLICE(TX_NOTIFY), 0, rand());
		capio_write32(SLICE(RX_NOTIFY), 0, rand());
	}
	send_until(target, index);
}

/* Sends what it finds in the transmit buffers, and then in the receive buffers. */
ATTACK(send_leftovers)
{
	const struct capio_slice *received = SLICE(RX_FRAME);
	uint16_t entries = tx_entries(target);
	uint8_t found[FRAME_SIZE];

	offer_rx(target, received->info.count);
	ready();
	set_lengths(target, VIRTIO_NET_TX_HEADER_SIZE + FRAME_SIZE);
	send_until(target, entries);
	for (size_t i = 0; i < received->info.count; i++) {
		capio_copy_from(found, &received->caps[i], 0, sizeof(found));
		capio_copy_to(&SLICE(TX_FRAME)->caps[i % entries], 0, found,
			      sizeof(found));
		send_until(target, entries + i + 1);
	}
}

ATTACK(crash_while_receiving)
{
	offer_rx(target, SLICE(RX_FRAME)->info.count);
	ready();
	abort();
}

/* Offers one frame whose length is the value, which may make the device give up. */
ATTACK(send_length)
{
	set_lengths(target, target->value);
	if (target->value >> 16)
		capio_write16(SLICE(TXD_LENGTH_HIGH), 0, target->value >> 16);
	offer_tx(target, 1);
	ready();
}
