// SPDX-License-Identifier: GPL-2.0-only
/* Binds an Intel 82574L, and tells the slicer how to hand it to an owner. */
#include <capio/e1000e-calls.h>

#include "card.h"

struct e1000e_stub {
	struct e1000e_card card;
	const struct capio_owner *owners[E1000E_QUEUES];
};

static struct e1000e_stub *to_stub(struct capio_device *device)
{
	return container_of(device, struct e1000e_stub, card.pci.device);
}

static bool is_idle(const struct e1000e_stub *stub)
{
	for (int id = 0; id < E1000E_QUEUES; id++)
		if (stub->owners[id])
			return false;
	return true;
}

/* Stops whatever has no owner. */
static void quiesce(struct e1000e_stub *stub)
{
	struct e1000e_card *card = &stub->card;

	for (int id = E1000E_QUEUES - 1; id >= 0; id--)
		if (card->queues[id].running && !stub->owners[id])
			e1000e_stop(card, &card->queues[id]);
	if (is_idle(stub))
		e1000e_card_down(card);
}

/* Does what release() left undone, before a queue or its memory is reused. */
static void quiesce_late(struct capio_pci *pci)
{
	if (!capio_defends(CAPIO_DEFENCE_QUIET))
		quiesce(to_stub(&pci->device));
}

static int prepare(struct capio_device *device)
{
	struct e1000e_queue *queues = to_stub(device)->card.queues;
	int err = capio_pci_prepare(device);

	for (int id = 0; id < E1000E_QUEUES; id++)
		queues[id].descriptors = capio_pci_entries(
			to_capio_pci(device), queues[id].ring_region);
	return err;
}

/* A role drives a queue if it can write any part of it. Others only watch. */
static bool drives(const struct capio_owner *owner,
		   const struct e1000e_queue *queue)
{
	return capio_may_write(owner, E1000E_REGION_BAR0,
			       queue->registers->tail, sizeof(u32)) ||
	       capio_may_write(owner, queue->ring_region, 0,
			       queue->ring->size) ||
	       capio_may_write(owner, queue->buffer_region, 0,
			       queue->buffers->size);
}

static bool addresses_itself(const struct capio_owner *owner,
			     const struct e1000e_queue *queue)
{
	return owner->device->manifest->iommu &&
	       capio_may_write(owner, queue->ring_region, E1000E_TXD_ADDRESS,
			       E1000E_TXD_ADDRESS_SIZE);
}

static int expose(struct e1000e_card *card, const struct e1000e_queue *queue)
{
	int err = capio_pci_expose(&card->pci, queue->ring_region);

	if (err)
		return err;
	err = capio_pci_expose(&card->pci, queue->buffer_region);
	if (err)
		capio_pci_hide(&card->pci, queue->ring_region);
	return err;
}

static void hide(struct e1000e_card *card, const struct e1000e_queue *queue)
{
	capio_pci_hide(&card->pci, queue->ring_region);
	capio_pci_hide(&card->pci, queue->buffer_region);
}

static void release(struct capio_owner *owner)
{
	struct e1000e_stub *stub = to_stub(owner->device);
	unsigned long held = 0, id;

	for (id = 0; id < E1000E_QUEUES; id++) {
		if (stub->owners[id] == owner) {
			stub->owners[id] = NULL;
			held |= BIT(id);
		}
	}
	if (capio_defends(CAPIO_DEFENCE_QUIET))
		quiesce(stub);
	/* Last, since stopping a queue takes DMA. */
	for_each_set_bit(id, &held, E1000E_QUEUES)
		hide(&stub->card, &stub->card.queues[id]);
}

static int claim(struct capio_owner *owner)
{
	struct e1000e_stub *stub = to_stub(owner->device);
	struct e1000e_card *card = &stub->card;
	unsigned long wanted = 0, id;
	int err;

	for (id = 0; id < E1000E_QUEUES; id++) {
		if (!drives(owner, &card->queues[id]))
			continue;
		if (stub->owners[id])
			return -EBUSY;
		wanted |= BIT(id);
	}
	if (!wanted)
		return 0;
	quiesce_late(&card->pci);
	err = is_idle(stub) ? e1000e_card_up(card) : 0;
	if (err)
		return err;

	for_each_set_bit(id, &wanted, E1000E_QUEUES) {
		struct e1000e_queue *queue = &card->queues[id];

		err = expose(card, queue);
		if (err) {
			release(owner);
			return err;
		}
		queue->self_addressed = addresses_itself(owner, queue);
		e1000e_start(card, queue);
		stub->owners[id] = owner;
	}
	return 0;
}

/* The queue whose buffers are @region, if @owner drives it. */
static const struct e1000e_queue *queue_of(const struct capio_owner *owner,
					   u32 region)
{
	const struct e1000e_stub *stub = to_stub(owner->device);

	for (int id = 0; id < E1000E_QUEUES; id++)
		if (stub->card.queues[id].buffer_region == region &&
		    stub->owners[id] == owner)
			return &stub->card.queues[id];
	return NULL;
}

/*
 * A whole buffer within a transmit queue's arena starts no later than the last
 * one does, so the padding that covers that one's over-read covers this one's
 * too. The card receives no more than a buffer holds, so any arena will do.
 */
static int set_buffer(struct capio_owner *owner, enum e1000e_queue_id id,
		      u32 descriptor, const capio_cap_t *buffer)
{
	struct e1000e_stub *stub = to_stub(owner->device);
	struct e1000e_card *card = &stub->card;
	struct e1000e_queue *queue = &card->queues[id];
	bool tx = id != E1000E_RX;
	u32 region, offset;
	int err;

	if (owner != stub->owners[id])
		return -EACCES;
	err = capio_locate_buffer(owner, buffer, E1000E_TX_BUFFER_SIZE,
				  tx ? CAPIO_ACCESS_RO : CAPIO_ACCESS_RW,
				  &region, &offset);
	if (err)
		return err;
	if (capio_defends(CAPIO_DEFENCE_BUFFER) &&
	    region != queue->buffer_region && (tx || !queue_of(owner, region)))
		return -EFAULT;
	return e1000e_set_buffer(card, queue, descriptor,
				 card->pci.memory[region].dma + offset);
}

static int get_address(struct capio_owner *owner, const capio_cap_t *buffer,
		       u64 *result)
{
	const struct e1000e_queue *queue;
	u32 region, offset;
	int err;

	err = capio_locate_buffer(owner, buffer, 1, CAPIO_ACCESS_RO, &region,
				  &offset);
	if (err)
		return err;
	queue = queue_of(owner, region);
	if (!queue)
		return -EFAULT;
	if (!queue->self_addressed)
		return -EOPNOTSUPP;
	*result = queue->buffers->dma + offset;
	return 0;
}

static int call(struct capio_owner *owner, u32 operation, u32 argument,
		const capio_cap_t *buffer, u64 *result)
{
	switch (operation) {
	case E1000E_CALL_GET_MAC:
		*result = to_stub(owner->device)->card.mac;
		return 0;
	case E1000E_CALL_SET_TX_BUFFER:
		return set_buffer(owner, E1000E_TX0, argument, buffer);
	case E1000E_CALL_SET_TX1_BUFFER:
		return set_buffer(owner, E1000E_TX1, argument, buffer);
	case E1000E_CALL_SET_RX_BUFFER:
		return set_buffer(owner, E1000E_RX, argument, buffer);
	case E1000E_CALL_GET_ADDRESS:
		return get_address(owner, buffer, result);
	default:
		return -EOPNOTSUPP;
	}
}

static int enable_interrupt(struct capio_owner *owner)
{
	struct e1000e_stub *stub = to_stub(owner->device);

	if (owner != stub->owners[E1000E_RX])
		return -EACCES;
	e1000e_set_interrupt(&stub->card, true);
	return 0;
}

static void disable_interrupt(struct capio_owner *owner)
{
	e1000e_set_interrupt(&to_stub(owner->device)->card, false);
}

static int probe(struct capio_pci *pci)
{
	e1000e_card_init(&to_stub(&pci->device)->card);
	return 0;
}

static struct capio_pci_stub e1000e_stub = {
	CAPIO_PCI_STUB(E1000E),
	.stub.prepare = prepare,
	.stub.claim = claim,
	.stub.release = release,
	.stub.call = call,
	.size = sizeof(struct e1000e_stub),
	.probe = probe,
	.stop = quiesce_late,
	.enable_interrupt = enable_interrupt,
	.disable_interrupt = disable_interrupt,
};
module_capio_pci_stub(e1000e_stub);

MODULE_DESCRIPTION("CAPIO stub for the Intel 82574L");
MODULE_LICENSE("GPL");
