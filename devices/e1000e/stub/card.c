// SPDX-License-Identifier: GPL-2.0-only
/* Resets the card, and starts and stops its queues. */
#include <linux/delay.h>
#include <linux/iopoll.h>
#include <linux/jiffies.h>

#include "card.h"

#define DESCRIPTOR_SIZE E1000E_TX_RING_ENTRY_SIZE
#define BUFFER_SIZE	E1000E_TX_BUFFER_SIZE

static_assert(DESCRIPTOR_SIZE == E1000E_RX_RING_ENTRY_SIZE);
static_assert(BUFFER_SIZE == E1000E_RX_BUFFER_SIZE);
static_assert(E1000E_TXD_ADDRESS == E1000E_RXD_ADDRESS);
static_assert(DESCRIPTOR_SIZE == E1000E_TX1_RING_ENTRY_SIZE);
static_assert(BUFFER_SIZE == E1000E_TX1_BUFFER_SIZE);

#define POLL_US		  1000
#define LINK_TIMEOUT_MS	  3000
#define FLUSH_TIMEOUT_US  10000
#define DRAIN_QUIET_POLLS 4
#define DRAIN_TIMEOUT_MS  500

/*
 * A driver cannot join a multicast group, as the filter is not its to write, so
 * it gets them all. The bits left clear select 2,048-byte buffers, and refuse
 * long frames and those for other stations.
 */
#define RCTL_RUN \
	(E1000E_RCTL_EN | E1000E_RCTL_BAM | E1000E_RCTL_MPE | E1000E_RCTL_SECRC)
#define TCTL_RUN (E1000E_TCTL_EN | E1000E_TCTL_PSP)
/* The low bits are the queue's share of the wire, as a reset leaves it. */
#define TARC_STOP 3
#define TARC_RUN  (TARC_STOP | E1000E_TARC0_ENABLE)

static const struct e1000e_ring_registers ring_registers[E1000E_QUEUES] = {
	[E1000E_TX0] = { E1000E_TDBAL, E1000E_TDBAH, E1000E_TDLEN, E1000E_TDH,
			 E1000E_TDT, E1000E_TARC0 },
	[E1000E_TX1] = { E1000E_TDBAL1, E1000E_TDBAH1, E1000E_TDLEN1,
			 E1000E_TDH1, E1000E_TDT1, E1000E_TARC1 },
	[E1000E_RX] = { E1000E_RDBAL, E1000E_RDBAH, E1000E_RDLEN, E1000E_RDH,
			E1000E_RDT },
};

static u32 get(const struct e1000e_card *card, u32 offset)
{
	return readl(card->pci.bars[0] + offset);
}

static void set(const struct e1000e_card *card, u32 offset, u32 value)
{
	writel(value, card->pci.bars[0] + offset);
}

/* With any slack, an idle kernel would sleep to the end of it. */
static void wait_a_poll(void)
{
	usleep_range(POLL_US, POLL_US);
}

/* Writes a register that stops DMA, and lets what is under way finish. */
static void halt(const struct e1000e_card *card, u32 control, u32 value)
{
	set(card, control, value);
	get(card, E1000E_STATUS);
	wait_a_poll();
}

static void reset(const struct e1000e_card *card)
{
	set(card, E1000E_IMC, U32_MAX);
	set(card, E1000E_RCTL, 0);
	set(card, E1000E_TCTL, 0);
	set(card, E1000E_CTRL, E1000E_CTRL_RST);
	wait_a_poll();

	/* QEMU 7.0's reset clears nothing, so rely on no default. */
	set(card, E1000E_IMC, U32_MAX);
	set(card, E1000E_CTRL, E1000E_CTRL_SLU);
	/* Legacy descriptors: extended ones would overwrite their address. */
	set(card, E1000E_RFCTL, 0);
	set(card, E1000E_MRQC, 0);
	/* A queue runs only once it has an owner. */
	set(card, E1000E_TARC0, TARC_STOP);
	set(card, E1000E_TARC1, TARC_STOP);
}

static void init_queue(struct e1000e_card *card, enum e1000e_queue_id id,
		       u32 ring, u32 buffers)
{
	card->queues[id] = (struct e1000e_queue){
		.registers = &ring_registers[id],
		.ring_region = ring,
		.buffer_region = buffers,
		.ring = &card->pci.memory[ring],
		.buffers = &card->pci.memory[buffers],
	};
}

void e1000e_card_init(struct e1000e_card *card)
{
	init_queue(card, E1000E_TX0, E1000E_REGION_TX_RING,
		   E1000E_REGION_TX_BUFFERS);
	init_queue(card, E1000E_TX1, E1000E_REGION_TX1_RING,
		   E1000E_REGION_TX1_BUFFERS);
	init_queue(card, E1000E_RX, E1000E_REGION_RX_RING,
		   E1000E_REGION_RX_BUFFERS);
	e1000e_card_down(card);
	card->mac = get(card, E1000E_RAL) |
		    (u64)(get(card, E1000E_RAH) & U16_MAX) << 32;
}

int e1000e_card_up(struct e1000e_card *card)
{
	u32 status;

	reset(card);
	if (readl_poll_timeout(card->pci.bars[0] + E1000E_STATUS, status,
			       status & E1000E_STATUS_LU, 10 * POLL_US,
			       LINK_TIMEOUT_MS * USEC_PER_MSEC)) {
		dev_warn_ratelimited(&card->pci.dev->dev,
				     "no link after %d ms\n", LINK_TIMEOUT_MS);
		return -ENOLINK;
	}
	for (u32 i = 0; i < E1000E_MTA_COUNT; i++)
		set(card, E1000E_MTA + i * E1000E_MTA_SIZE, 0);
	pci_set_master(card->pci.dev);
	return 0;
}

void e1000e_card_down(struct e1000e_card *card)
{
	pci_clear_master(card->pci.dev);
	reset(card);
}

static void scrub(const struct e1000e_queue *queue)
{
	if (!capio_defends(CAPIO_DEFENCE_SCRUB))
		return;
	memset(queue->ring->start, 0, queue->ring->size);
	memset(queue->buffers->start, 0, queue->buffers->size);
}

static u8 *descriptor_at(const struct e1000e_queue *queue, u32 index)
{
	return queue->ring->start + index * DESCRIPTOR_SIZE;
}

/* One store, so that the card never fetches half of an address. */
static void point(const struct e1000e_queue *queue, u32 index,
		  dma_addr_t buffer)
{
	u8 *field = descriptor_at(queue, index) + E1000E_TXD_ADDRESS;

	WRITE_ONCE(*(__le64 *)field, cpu_to_le64(buffer));
}

/*
 * The driver may move the tail anywhere, so every descriptor holds a safe
 * address at all times. The queue must be halted.
 */
static void program_ring(const struct e1000e_card *card,
			 const struct e1000e_queue *queue, u32 tail)
{
	const struct e1000e_ring_registers *registers = queue->registers;

	scrub(queue);
	for (u32 i = 0; i < queue->descriptors; i++)
		point(queue, i, queue->buffers->dma + i * BUFFER_SIZE);
	set(card, registers->base_low, lower_32_bits(queue->ring->dma));
	set(card, registers->base_high, upper_32_bits(queue->ring->dma));
	set(card, registers->length, queue->descriptors * DESCRIPTOR_SIZE);
	set(card, registers->head, 0);
	set(card, registers->tail, tail);
}

/* Leaves the addresses to an owner that is to fill them in. */
static void forget_addresses(const struct e1000e_queue *queue)
{
	for (u32 i = 0; queue->self_addressed && i < queue->descriptors; i++)
		point(queue, i, 0);
}

/*
 * TCTL serves both transmit queues, so only the first to start and the last to
 * stop write it. Each has its own switch in TARC.
 */
static bool is_transmitting(const struct e1000e_card *card)
{
	return card->queues[E1000E_TX0].running ||
	       card->queues[E1000E_TX1].running;
}

static void start_tx(struct e1000e_card *card, const struct e1000e_queue *tx)
{
	program_ring(card, tx, 0);
	forget_addresses(tx);
	set(card, tx->registers->arbitration, TARC_RUN);
	if (!is_transmitting(card))
		set(card, E1000E_TCTL, TCTL_RUN);
}

/*
 * The card keeps something of an unfinished frame, even through a reset: QEMU
 * 7.0 its fragments, which would go in front of the next owner's first frame,
 * and any QEMU a decision to drop it. An empty last fragment ends that frame,
 * and does nothing if there is none. What remains of it is scrubbed by now, and
 * is looped back to the idle receiver, which drops it. Loopback would catch the
 * other queues' frames too, so while one runs it leaves as zeros instead.
 */
static void end_unfinished_frame(struct e1000e_card *card,
				 const struct e1000e_queue *tx)
{
	const struct e1000e_ring_registers *registers = tx->registers;
	bool alone = !is_transmitting(card) && !card->queues[E1000E_RX].running;
	u32 head;

	program_ring(card, tx, 0);
	descriptor_at(tx, 0)[E1000E_TXD_COMMAND] = E1000E_TXD_COMMAND_EOP;
	if (alone)
		set(card, E1000E_RCTL, E1000E_RCTL_LBM_MAC);
	if (!is_transmitting(card))
		set(card, E1000E_TCTL, TCTL_RUN);
	set(card, registers->arbitration, TARC_RUN);
	set(card, registers->tail, 1);
	if (readl_poll_timeout(card->pci.bars[0] + registers->head, head,
			       head == 1, POLL_US, FLUSH_TIMEOUT_US))
		dev_warn_ratelimited(&card->pci.dev->dev,
				     "transmitter is stuck\n");
	halt(card, registers->arbitration, TARC_STOP);
	if (alone)
		set(card, E1000E_RCTL, 0);
}

static void stop_tx(struct e1000e_card *card, const struct e1000e_queue *tx)
{
	halt(card, tx->registers->arbitration, TARC_STOP);
	if (capio_defends(CAPIO_DEFENCE_SCRUB))
		end_unfinished_frame(card, tx);
	if (!is_transmitting(card))
		set(card, E1000E_TCTL, 0);
}

/*
 * While the ring was full or the receiver off, frames queued up before the
 * card, and they are not the new owner's to see. Receive and drop until the
 * line falls quiet. One that never does has long since flushed its backlog.
 */
static void drain(const struct e1000e_card *card, const struct e1000e_queue *rx)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(DRAIN_TIMEOUT_MS);
	u32 last = rx->descriptors - 1;
	u32 head = 0, quiet = 0;

	program_ring(card, rx, last);
	/* Promiscuous, since a frame that is filtered out looks like quiet. */
	set(card, E1000E_RCTL, RCTL_RUN | E1000E_RCTL_UPE);
	while (quiet < DRAIN_QUIET_POLLS && time_before(jiffies, deadline)) {
		u32 before = head;

		wait_a_poll();
		head = get(card, E1000E_RDH);
		if (head == before) {
			quiet++;
		} else {
			quiet = 0;
			set(card, E1000E_RDT, head ? head - 1 : last);
		}
	}
	halt(card, E1000E_RCTL, 0);
}

/* An owner that has yet to fill in the addresses moves the tail itself. */
static void start_rx(struct e1000e_card *card, const struct e1000e_queue *rx)
{
	if (capio_defends(CAPIO_DEFENCE_SCRUB))
		drain(card, rx);
	program_ring(card, rx, rx->self_addressed ? 0 : rx->descriptors - 1);
	forget_addresses(rx);
	set(card, E1000E_RCTL, RCTL_RUN);
}

void e1000e_start(struct e1000e_card *card, struct e1000e_queue *queue)
{
	if (queue == &card->queues[E1000E_RX])
		start_rx(card, queue);
	else
		start_tx(card, queue);
	queue->running = true;
}

void e1000e_stop(struct e1000e_card *card, struct e1000e_queue *queue)
{
	queue->running = false;
	if (queue == &card->queues[E1000E_RX])
		halt(card, E1000E_RCTL, 0);
	else
		stop_tx(card, queue);
	scrub(queue);
}

/* ICR is left alone, so a frame that has arrived already interrupts at once. */
void e1000e_set_interrupt(struct e1000e_card *card, bool on)
{
	if (on) {
		set(card, E1000E_ITR, 0);
		set(card, E1000E_IMS, E1000E_ICR_RXT0);
	} else {
		set(card, E1000E_IMC, U32_MAX);
		get(card, E1000E_STATUS);
	}
}

/*
 * The card may have fetched any descriptor from head up to tail, and its RX
 * write-back would restore the old address. A driver that moves the tail during
 * this call can still lose its update, but the old address is as safe as the
 * new one.
 */
int e1000e_set_buffer(struct e1000e_card *card, struct e1000e_queue *queue,
		      u32 descriptor, dma_addr_t buffer)
{
	u32 count = queue->descriptors;
	u32 head = get(card, queue->registers->head) % count;
	u32 tail = get(card, queue->registers->tail) % count;

	if (descriptor >= count)
		return -EINVAL;
	if ((descriptor + count - head) % count < (tail + count - head) % count)
		return -EBUSY;
	point(queue, descriptor, buffer);
	dma_wmb();
	return 0;
}
