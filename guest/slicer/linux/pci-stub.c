// SPDX-License-Identifier: GPL-2.0-only
#include <linux/dma-map-ops.h>

#include "pci.h"

int capio_pci_bar_of(const struct capio_region_spec *spec)
{
	u8 bar;

	if (!strstarts(spec->name, "bar") ||
	    kstrtou8(spec->name + strlen("bar"), 10, &bar))
		return -1;
	return bar < PCI_STD_NUM_BARS ? bar : -1;
}

/*
 * Not dma_alloc_pages(): only the first of its pages has a reference count, and
 * a process that is given ordinary pages needs one on each.
 */
static int allocate(struct capio_pci *pci, u32 region, size_t size)
{
	void *start = alloc_pages_exact(size, GFP_KERNEL | __GFP_ZERO);
	struct capio_memory *memory = &pci->memory[region];
	struct device *dev = &pci->dev->dev;
	dma_addr_t dma;

	if (!start)
		return -ENOMEM;
	if (pci->domain) {
		dma = capio_pci_iova(pci, region);
		*memory = (struct capio_memory){ start, dma, size };
		return 0;
	}
	dma = dma_map_single(dev, start, size, DMA_BIDIRECTIONAL);
	if (dma_mapping_error(dev, dma)) {
		free_pages_exact(start, size);
		return -ENOMEM;
	}
	*memory = (struct capio_memory){ start, dma, size };
	/* A bounce buffer is not the memory that the driver would be given. */
	return dma_need_sync(dev, dma) ? -ENOMEM : 0;
}

static void unprepare(struct capio_device *device)
{
	struct capio_pci *pci = to_capio_pci(device);
	const struct capio_pci_stub *stub = capio_pci_stub_of(pci);

	if (stub->stop)
		stub->stop(pci);
	pci_clear_master(pci->dev);
	capio_port_free(pci->baseline);
	pci->baseline = NULL;
	for (u32 i = 0; i < stub->stub.region_count; i++) {
		struct capio_memory *memory = &pci->memory[i];

		if (!memory->start)
			continue;
		if (!pci->domain)
			dma_unmap_single(&pci->dev->dev, memory->dma,
					 memory->size, DMA_BIDIRECTIONAL);
		free_pages_exact(memory->start, memory->size);
		memory->start = NULL;
	}
	capio_pci_unconfine(pci);
}

int capio_pci_prepare(struct capio_device *device)
{
	struct capio_pci *pci = to_capio_pci(device);
	int err = device->confined ? capio_pci_confine(pci) : 0;

	if (err)
		return err;
	for (u32 i = 0; i < device->stub->region_count; i++) {
		struct capio_region *region = &device->regions[i];

		if (region->spec->kind == CAPIO_REGION_MMIO) {
			int bar = capio_pci_bar_of(region->spec);

			region->physical = pci_resource_start(pci->dev, bar);
			continue;
		}
		err = allocate(pci, i,
			       PAGE_ALIGN(region->size + region->padding));
		if (err) {
			unprepare(device);
			return err;
		}
		region->physical = virt_to_phys(pci->memory[i].start);
	}
	return 0;
}
EXPORT_SYMBOL_GPL(capio_pci_prepare);

/* Returns why the device cannot supply a region of its map, or NULL. */
static const char *misfit(struct pci_dev *dev,
			  const struct capio_region_spec *spec)
{
	int bar = capio_pci_bar_of(spec);

	/* A user driver cannot do cache maintenance for the device. */
	if (spec->kind == CAPIO_REGION_DMA)
		return dev_is_dma_coherent(&dev->dev) ? NULL :
							"DMA is not coherent";
	if (bar < 0 || !(pci_resource_flags(dev, bar) & IORESOURCE_MEM))
		return "the device has no memory BAR of that name";
	/* pci=resource_alignment= gives a smaller BAR all of a page. */
	if (pci_resource_len(dev, bar) < PAGE_SIZE)
		return "the BAR may share its page with another";
	if (pci_resource_len(dev, bar) != PAGE_ALIGN(spec->entry_size))
		return "the BAR's size is not the map's";
	if (!dev->resource[bar].parent)
		return "there is no room for the BAR";
	return NULL;
}

static int enable_pin(struct capio_owner *owner)
{
	struct capio_pci *pci = to_capio_pci(owner->device);
	const struct capio_pci_stub *stub = capio_pci_stub_of(pci);

	if (!capio_pci_is_writer(owner))
		return -EACCES;
	return stub->enable_interrupt ? stub->enable_interrupt(owner) : 0;
}

static void disable_pin(struct capio_owner *owner)
{
	struct capio_pci *pci = to_capio_pci(owner->device);
	const struct capio_pci_stub *stub = capio_pci_stub_of(pci);

	if (stub->disable_interrupt)
		stub->disable_interrupt(owner);
}

static int map_bars(struct capio_pci *pci)
{
	const struct capio_stub *stub = pci->device.stub;
	struct pci_dev *dev = pci->dev;

	for (u32 i = 0; i < stub->region_count; i++) {
		const struct capio_region_spec *spec = &stub->regions[i];
		const char *why = misfit(dev, spec);
		int bar = capio_pci_bar_of(spec);

		if (why)
			return dev_err_probe(&dev->dev, -EINVAL,
					     "region %s: %s\n", spec->name,
					     why);
		if (spec->kind != CAPIO_REGION_MMIO)
			continue;
		pci->bars[bar] = pcim_iomap_region(dev, bar, dev->driver->name);
		if (IS_ERR(pci->bars[bar]))
			return PTR_ERR(pci->bars[bar]);
	}
	return 0;
}

static int set_up(struct pci_dev *dev, const struct capio_pci_stub *stub)
{
	struct capio_pci *pci;
	int err;

	if (stub->dma_bits < 32 || stub->dma_bits > 64 ||
	    stub->size < sizeof(*pci))
		return dev_err_probe(
			&dev->dev, -EINVAL,
			"the stub's dma_bits or size is out of range\n");
	pci = devm_kzalloc(&dev->dev, stub->size, GFP_KERNEL);
	if (!pci)
		return -ENOMEM;
	pci->dev = dev;
	pci->device.stub = &stub->stub;
	pci->device.can_confine =
		stub->has_iommu && device_iommu_mapped(&dev->dev);
	/* The pin, since a message would be DMA that the IOMMU has to allow. */
	pci->pin =
		(struct capio_interrupt){ dev->irq, enable_pin, disable_pin };
	if (stub->has_interrupt && dev->irq)
		pci->device.interrupt = &pci->pin;
	pci_set_drvdata(dev, pci);

	err = pcim_enable_device(dev);
	if (!err)
		err = dma_set_mask_and_coherent(&dev->dev,
						DMA_BIT_MASK(stub->dma_bits));
	if (!err)
		err = map_bars(pci);
	if (!err && stub->probe)
		err = stub->probe(pci);
	if (err)
		return err;

	err = capio_register(&pci->device);
	if (err)
		return dev_err_probe(&dev->dev, err, "the slicer refuses it\n");
	return 0;
}

static int bind(struct pci_dev *dev, const struct pci_device_id *id)
{
	struct capio_pci_stub *stub =
		container_of(dev->driver, struct capio_pci_stub, driver);
	int err = set_up(dev, stub);

	if (stub->status)
		stub->status = err;
	return err;
}

static void unbind(struct pci_dev *dev)
{
	struct capio_pci *pci = pci_get_drvdata(dev);

	capio_unregister(&pci->device);
}

static int claim(struct capio_owner *owner)
{
	const struct capio_pci_stub *stub =
		capio_pci_stub_of(to_capio_pci(owner->device));
	int err = stub->release ? 0 : capio_pci_claim(owner);

	owner->keeps_data = stub->has_disks && capio_pci_is_writer(owner);
	if (err || !stub->claim)
		return err;
	err = stub->claim(owner);
	if (err && !stub->release)
		capio_pci_release(owner);
	return err;
}

/* Goes round the stub's own, so that no stub can leave a handler running. */
static void release(struct capio_owner *owner)
{
	const struct capio_pci_stub *stub =
		capio_pci_stub_of(to_capio_pci(owner->device));

	capio_interrupt_release(owner);
	(stub->release ?: capio_pci_release)(owner);
}

static int refuse_call(struct capio_owner *owner, u32 operation, u32 argument,
		       const capio_cap_t *buffer, u64 *result)
{
	return -EOPNOTSUPP;
}

int capio_pci_register(struct capio_pci_stub *stub, struct module *module,
		       const char *module_name)
{
	struct capio_stub *operations = &stub->stub;
	int err;

	stub->claim = operations->claim;
	stub->release = operations->release;
	operations->prepare = operations->prepare ?: capio_pci_prepare;
	operations->unprepare = unprepare;
	operations->claim = claim;
	operations->release = release;
	operations->call = operations->call ?: refuse_call;
	stub->size = stub->size ?: sizeof(struct capio_pci);
	stub->dma_bits = stub->dma_bits ?: 64;
	stub->status = -ENODEV;
	stub->driver.id_table = stub->ids;
	stub->driver.probe = bind;
	stub->driver.remove = unbind;
	err = __pci_register_driver(&stub->driver, module, module_name);
	if (err || !stub->status)
		return err;
	pr_err("%s: cannot bind a device %04x:%04x: error %d\n",
	       stub->driver.name, stub->ids[0].vendor, stub->ids[0].device,
	       stub->status);
	pci_unregister_driver(&stub->driver);
	return stub->status;
}
EXPORT_SYMBOL_GPL(capio_pci_register);
