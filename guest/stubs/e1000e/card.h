/* SPDX-License-Identifier: GPL-2.0-only */
/* The 82574L's control plane: all that the user driver is not trusted with. */
#ifndef CAPIO_E1000E_CARD_H
#define CAPIO_E1000E_CARD_H

#include <linux/pci.h>

#include <capio/devices/e1000e.h>

/* Physically contiguous, so that padding is where an over-read goes. */
struct e1000e_memory {
	void *start;
	dma_addr_t dma;
	size_t size; /* with the padding, in whole pages */
};

struct e1000e_ring_registers {
	u32 base_low, base_high, length, head, tail;
};

struct e1000e_queue {
	const struct e1000e_ring_registers *registers;
	struct e1000e_memory *ring;
	struct e1000e_memory *buffers;
	u32 descriptors;
	bool running;
};

struct e1000e_card {
	struct pci_dev *pci;
	void __iomem *bar;
	u64 mac;
	struct e1000e_memory memory[E1000E_REGION_COUNT]; /* of the DMA ones */
	struct e1000e_queue tx, rx;
};

void e1000e_card_init(struct e1000e_card *card);

/* Call these two only while neither queue is running. */
int e1000e_card_up(struct e1000e_card *card);
void e1000e_card_down(struct e1000e_card *card);

/* A queue starts empty, and stops with its memory scrubbed. */
void e1000e_start_tx(struct e1000e_card *card);
void e1000e_stop_tx(struct e1000e_card *card);
void e1000e_start_rx(struct e1000e_card *card);
void e1000e_stop_rx(struct e1000e_card *card);

int e1000e_set_buffer(struct e1000e_card *card, struct e1000e_queue *queue,
		      u32 descriptor, dma_addr_t buffer);

#endif
