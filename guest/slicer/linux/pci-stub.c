// SPDX-License-Identifier: GPL-2.0-only
#include <linux/dma-map-ops.h>

#include <capio/stub.h>

/* The number in "barN", or -1. */
static int bar_of(const struct capio_region_spec *spec)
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
		dma = capio_pci_iova(region);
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
	const struct capio_pci_stub *stub =
		container_of(device->stub, struct capio_pci_stub, stub);

	if (stub->stop)
		stub->stop(pci);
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
			int bar = bar_of(region->spec);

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
	int bar = bar_of(spec);

	/* A user driver cannot do cache maintenance for the device. */
	if (spec->kind == CAPIO_REGION_DMA)
		return dev_is_dma_coherent(&dev->dev) ? NULL :
							"DMA is not coherent";
	if (bar < 0 || !(pci_resource_flags(dev, bar) & IORESOURCE_MEM))
		return "the device has no memory BAR of that name";
	if (pci_resource_len(dev, bar) != spec->entry_size)
		return "the BAR's size is not the map's";
	if (!PAGE_ALIGNED(pci_resource_start(dev, bar)))
		return "the BAR does not start a page";
	return NULL;
}

static int bind(struct pci_dev *dev, const struct pci_device_id *id)
{
	const struct capio_pci_stub *stub =
		container_of(dev->driver, struct capio_pci_stub, driver);
	struct capio_pci *pci;
	int err;

	for (u32 i = 0; i < stub->stub.region_count; i++) {
		const struct capio_region_spec *spec = &stub->stub.regions[i];
		const char *why = misfit(dev, spec);

		if (why)
			return dev_err_probe(&dev->dev, -EINVAL,
					     "region %s: %s\n", spec->name,
					     why);
	}

	pci = devm_kzalloc(&dev->dev, stub->size ?: sizeof(*pci), GFP_KERNEL);
	if (!pci)
		return -ENOMEM;
	err = pcim_enable_device(dev);
	if (!err)
		err = dma_set_mask_and_coherent(&dev->dev, DMA_BIT_MASK(64));
	if (!err)
		err = pcim_iomap_regions(dev, BIT(0), stub->driver.name);
	if (err)
		return err;

	pci->device.stub = &stub->stub;
	pci->dev = dev;
	pci->bar = pcim_iomap_table(dev)[0];
	pci_set_drvdata(dev, pci);
	err = stub->probe ? stub->probe(pci) : 0;
	if (err)
		return err;

	err = capio_register(&pci->device);
	if (err)
		return dev_err_probe(&dev->dev, err, "the slicer refuses it\n");
	return 0;
}

static void unbind(struct pci_dev *dev)
{
	struct capio_pci *pci = pci_get_drvdata(dev);

	capio_unregister(&pci->device);
}

static int claim_nothing(struct capio_owner *owner)
{
	return 0;
}

/* Goes round the stub's own, so that no stub can leave a handler running. */
static void release(struct capio_owner *owner)
{
	const struct capio_pci_stub *stub =
		container_of(owner->device->stub, struct capio_pci_stub, stub);

	capio_interrupt_release(owner);
	if (stub->release)
		stub->release(owner);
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

	operations->prepare = operations->prepare ?: capio_pci_prepare;
	operations->unprepare = unprepare;
	operations->claim = operations->claim ?: claim_nothing;
	stub->release = operations->release;
	operations->release = release;
	operations->call = operations->call ?: refuse_call;
	stub->driver.id_table = stub->ids;
	stub->driver.probe = bind;
	stub->driver.remove = unbind;
	return __pci_register_driver(&stub->driver, module, module_name);
}
EXPORT_SYMBOL_GPL(capio_pci_register);
