// SPDX-License-Identifier: BSD-2-Clause
/* Descriptors of the host's choice, from a driver behind the IOMMU. */
#include "support.h"

static struct capio *card;

static void receive_at(uint64_t address)
{
	static size_t next;
	const struct capio_slice *status = slice(card, "RXD_STATUS");
	size_t index = next;

	next = (next + 1) % status->info.count;
	capio_write64(slice(card, "RXD_ADDRESS"), index, address);
	capio_write8(status, index, 0);
	capio_release();
	capio_write32(slice(card, "RDT"), 0, next);
	while (!(capio_read8(status, index) & E1000E_RXD_STATUS_DD))
		capio_relax();
}

static void fill_buffers(const char *path)
{
	const struct capio_slice *buffers = slice(card, "TX_BUFFER");
	FILE *file = fopen(path, "r");
	char bytes[BUFFER_SIZE];

	CHECK(file);
	for (size_t i = 0; i < buffers->info.count; i++)
		capio_copy_to(&buffers->caps[i], 0, bytes,
			      fread(bytes, 1, sizeof(bytes), file));
}

/*
 * FILE RING ROUNDS. The file fills the transmit buffers. In each round the card
 * receives a frame into its own transmit ring, at the address RING, and runs
 * through the ring. It then receives one at the last descriptor's address.
 */
STEP(run_received_rings)
{
	uint64_t ring = strtoull(test_arguments[1], NULL, 0);
	size_t last;

	card = open_card();
	last = slice(card, "TXD_ADDRESS")->info.count - 1;
	fill_buffers(test_arguments[0]);
	wait_for_host();
	for (int rounds = atoi(test_arguments[2]); rounds--;) {
		receive_at(ring);
		capio_write32(slice(card, "TDT"), 0, last);
		capio_write32(slice(card, "TDT"), 0, 0);
		receive_at(capio_read64(slice(card, "TXD_ADDRESS"), last));
	}
}
