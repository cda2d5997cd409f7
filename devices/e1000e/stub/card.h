/* SPDX-License-Identifier: GPL-2.0-only */
/* The 82574L's control plane: all that the user driver is not trusted with. */
#ifndef CAPIO_E1000E_CARD_H
#define CAPIO_E1000E_CARD_H

#include <capio/devices/e1000e.h>

#include <capio/stub.h>

struct e1000e_ring_registers {
	u32 base_low, base_high, length, head, tail;
	u32 arbitration; /* a transmit queue's TARC */
};

/* In the order of starting. RX descriptors may point into the TX buffers. */
enum e1000e_queue_id {
	E1000E_TX0,
	E1000E_TX1,
	E1000E_RX,
	E1000E_QUEUES
};

struct e1000e_queue {
	const struct e1000e_ring_registers *registers;
	u32 ring_region, buffer_region;
	struct capio_memory *ring;
	struct capio_memory *buffers;
	u32 descriptors;
	bool running;
	bool self_addressed; /* its owner fills in the descriptors' addresses */
};

struct e1000e_card {
	struct capio_pci pci;
	u64 mac;
	struct e1000e_queue queues[E1000E_QUEUES];
};

void e1000e_card_init(struct e1000e_card *card);

/* Call these two only while no queue is running. */
int e1000e_card_up(struct e1000e_card *card);
void e1000e_card_down(struct e1000e_card *card);

/*
 * A queue starts empty, and stops with its memory scrubbed. Neither disturbs
 * the other queues.
 */
void e1000e_start(struct e1000e_card *card, struct e1000e_queue *queue);
void e1000e_stop(struct e1000e_card *card, struct e1000e_queue *queue);

/* Whether a frame's arrival raises the interrupt. A reset turns that off. */
void e1000e_set_interrupt(struct e1000e_card *card, bool on);

int e1000e_set_buffer(struct e1000e_card *card, struct e1000e_queue *queue,
		      u32 descriptor, dma_addr_t buffer);

#endif
