// SPDX-License-Identifier: GPL-2.0-only
/* Binds an Intel 82574L, and tells the slicer how to hand it to an owner. */
#include <linux/dma-map-ops.h>
#include <linux/module.h>

#include <capio/e1000e-calls.h>

#include "../../slicer/linux/stub.h"
#include "card.h"

#define PCI_DEVICE_ID_INTEL_82574L 0x10d3

struct e1000e_stub {
	struct capio_device device;
	struct e1000e_card card;
	const struct capio_owner *tx_owner, *rx_owner;
};

static const struct capio_region_spec region_specs[] = E1000E_REGION_SPECS;

static struct e1000e_stub *to_stub(struct capio_device *device)
{
	return container_of(device, struct e1000e_stub, device);
}

static bool is_idle(const struct e1000e_stub *stub)
{
	return !stub->tx_owner && !stub->rx_owner;
}

/* Stops whatever has no owner. */
static void quieten(struct e1000e_stub *stub)
{
	struct e1000e_card *card = &stub->card;

	/* RX first: its descriptors may point into the TX buffers. */
	if (card->rx.running && !stub->rx_owner)
		e1000e_stop_rx(card);
	if (card->tx.running && !stub->tx_owner)
		e1000e_stop_tx(card);
	if (is_idle(stub))
		e1000e_card_down(card);
}

/* Does what release() left undone, before a queue or its memory is reused. */
static void quieten_late(struct e1000e_stub *stub)
{
	if (!capio_defends(CAPIO_DEFENCE_QUIET))
		quieten(stub);
}

/*
 * Not dma_alloc_pages(): only the first of its pages has a reference count, and
 * a process that is given ordinary pages needs one on each.
 */
static int allocate(struct device *dev, struct e1000e_memory *memory,
		    size_t size)
{
	void *start = alloc_pages_exact(size, GFP_KERNEL | __GFP_ZERO);
	dma_addr_t dma;

	if (!start)
		return -ENOMEM;
	dma = dma_map_single(dev, start, size, DMA_BIDIRECTIONAL);
	if (dma_mapping_error(dev, dma)) {
		free_pages_exact(start, size);
		return -ENOMEM;
	}
	*memory = (struct e1000e_memory){ start, dma, size };
	/* A bounce buffer is not the memory that the driver would be given. */
	return dma_need_sync(dev, dma) ? -ENOMEM : 0;
}

static void free_memory(struct e1000e_stub *stub)
{
	struct e1000e_card *card = &stub->card;

	quieten_late(stub);
	for (u32 i = 0; i < E1000E_REGION_COUNT; i++) {
		struct e1000e_memory *memory = &card->memory[i];

		if (!memory->start)
			continue;
		dma_unmap_single(&card->pci->dev, memory->dma, memory->size,
				 DMA_BIDIRECTIONAL);
		free_pages_exact(memory->start, memory->size);
		memory->start = NULL;
	}
}

static int prepare(struct capio_device *device)
{
	struct e1000e_stub *stub = to_stub(device);
	struct e1000e_card *card = &stub->card;
	struct capio_region *regions = device->regions;

	free_memory(stub);
	regions[E1000E_REGION_BAR0].physical = pci_resource_start(card->pci, 0);
	for (u32 i = 0; i < E1000E_REGION_COUNT; i++) {
		size_t size = PAGE_ALIGN(regions[i].size + regions[i].padding);
		int err;

		if (regions[i].spec->kind != CAPIO_REGION_DMA)
			continue;
		err = allocate(&card->pci->dev, &card->memory[i], size);
		if (err) {
			free_memory(stub);
			return err;
		}
		regions[i].physical = virt_to_phys(card->memory[i].start);
	}
	card->tx.descriptors =
		regions[E1000E_REGION_TX_RING].size / E1000E_TX_RING_ENTRY_SIZE;
	card->rx.descriptors =
		regions[E1000E_REGION_RX_RING].size / E1000E_RX_RING_ENTRY_SIZE;
	return 0;
}

/* A role drives a queue if it can write any part of it. Others only watch. */
static bool drives(const struct capio_owner *owner,
		   const struct e1000e_queue *queue, u32 ring, u32 buffers)
{
	return capio_may_write(owner, E1000E_REGION_BAR0,
			       queue->registers->tail, sizeof(u32)) ||
	       capio_may_write(owner, ring, 0, queue->ring->size) ||
	       capio_may_write(owner, buffers, 0, queue->buffers->size);
}

static int claim(struct capio_owner *owner)
{
	struct e1000e_stub *stub = to_stub(owner->device);
	struct e1000e_card *card = &stub->card;
	bool tx = drives(owner, &card->tx, E1000E_REGION_TX_RING,
			 E1000E_REGION_TX_BUFFERS);
	bool rx = drives(owner, &card->rx, E1000E_REGION_RX_RING,
			 E1000E_REGION_RX_BUFFERS);

	if ((tx && stub->tx_owner) || (rx && stub->rx_owner))
		return -EBUSY;
	if (!tx && !rx)
		return 0;
	quieten_late(stub);
	if (is_idle(stub)) {
		int err = e1000e_card_up(card);

		if (err)
			return err;
	}
	if (tx) {
		e1000e_start_tx(card);
		stub->tx_owner = owner;
	}
	if (rx) {
		e1000e_start_rx(card);
		stub->rx_owner = owner;
	}
	return 0;
}

static void release(struct capio_owner *owner)
{
	struct e1000e_stub *stub = to_stub(owner->device);

	if (stub->rx_owner == owner)
		stub->rx_owner = NULL;
	if (stub->tx_owner == owner)
		stub->tx_owner = NULL;
	if (capio_defends(CAPIO_DEFENCE_QUIET))
		quieten(stub);
}

/*
 * A whole buffer within tx-buffers starts no later than the last one does, so
 * the padding that covers that one's over-read covers this one's too.
 */
static int set_buffer(struct capio_owner *owner, bool tx, u32 descriptor,
		      const capio_cap_t *buffer)
{
	struct e1000e_stub *stub = to_stub(owner->device);
	struct e1000e_card *card = &stub->card;
	u32 region, offset;
	int err;

	if (owner != (tx ? stub->tx_owner : stub->rx_owner))
		return -EACCES;
	err = capio_locate_buffer(owner, buffer, E1000E_TX_BUFFER_SIZE,
				  tx ? CAPIO_ACCESS_RO : CAPIO_ACCESS_RW,
				  &region, &offset);
	if (err)
		return err;
	if (capio_defends(CAPIO_DEFENCE_BUFFER) &&
	    region != E1000E_REGION_TX_BUFFERS &&
	    (tx || region != E1000E_REGION_RX_BUFFERS))
		return -EFAULT;
	return e1000e_set_buffer(card, tx ? &card->tx : &card->rx, descriptor,
				 card->memory[region].dma + offset);
}

static int call(struct capio_owner *owner, u32 operation, u32 argument,
		const capio_cap_t *buffer, u64 *result)
{
	switch (operation) {
	case E1000E_CALL_GET_MAC:
		*result = to_stub(owner->device)->card.mac;
		return 0;
	case E1000E_CALL_SET_TX_BUFFER:
		return set_buffer(owner, true, argument, buffer);
	case E1000E_CALL_SET_RX_BUFFER:
		return set_buffer(owner, false, argument, buffer);
	default:
		return -EOPNOTSUPP;
	}
}

static const struct capio_stub e1000e_operations = {
	.name = E1000E_DEVICE_NAME,
	.regions = region_specs,
	.region_count = ARRAY_SIZE(region_specs),
	.prepare = prepare,
	.claim = claim,
	.release = release,
	.call = call,
};

static int e1000e_probe(struct pci_dev *pci, const struct pci_device_id *id)
{
	struct device *dev = &pci->dev;
	struct e1000e_stub *stub;
	int err;

	/* A user driver cannot do cache maintenance for the device. */
	if (!dev_is_dma_coherent(dev))
		return dev_err_probe(dev, -ENODEV, "DMA is not coherent\n");
	if (pci_resource_len(pci, 0) != E1000E_BAR0_SIZE)
		return dev_err_probe(dev, -ENODEV, "BAR0 has the wrong size\n");

	stub = devm_kzalloc(dev, sizeof(*stub), GFP_KERNEL);
	if (!stub)
		return -ENOMEM;
	err = pcim_enable_device(pci);
	if (!err)
		err = dma_set_mask_and_coherent(dev, DMA_BIT_MASK(64));
	if (!err)
		err = pcim_iomap_regions(pci, BIT(0), KBUILD_MODNAME);
	if (err)
		return err;

	stub->device.stub = &e1000e_operations;
	stub->card.pci = pci;
	stub->card.bar = pcim_iomap_table(pci)[0];
	e1000e_card_init(&stub->card);
	pci_set_drvdata(pci, stub);

	err = capio_register(&stub->device);
	if (err)
		return dev_err_probe(dev, err, "the slicer refuses the card\n");
	return 0;
}

static void e1000e_remove(struct pci_dev *pci)
{
	struct e1000e_stub *stub = pci_get_drvdata(pci);

	capio_unregister(&stub->device);
	free_memory(stub);
}

static const struct pci_device_id e1000e_ids[] = {
	{ PCI_VDEVICE(INTEL, PCI_DEVICE_ID_INTEL_82574L) }, {}
};
MODULE_DEVICE_TABLE(pci, e1000e_ids);

static struct pci_driver e1000e_driver = {
	.name = "capio-e1000e",
	.id_table = e1000e_ids,
	.probe = e1000e_probe,
	.remove = e1000e_remove,
};

/* With no exit function the module cannot be unloaded. */
static int __init e1000e_init(void)
{
	return pci_register_driver(&e1000e_driver);
}
module_init(e1000e_init);

MODULE_DESCRIPTION("CAPIO stub for the Intel 82574L");
MODULE_LICENSE("GPL");
