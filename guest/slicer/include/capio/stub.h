/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the stubs of PCI devices share: binding, BARs, and the memory of the DMA
 * regions. docs/adding-a-device.md has a whole stub.
 */
#ifndef CAPIO_LINUX_PCI_STUB_H
#define CAPIO_LINUX_PCI_STUB_H

#include <linux/module.h>
#include <linux/pci.h>

#include "../../linux/interrupt.h"
#include "../../linux/stub.h"

/* Physically contiguous, so that padding is where an over-read goes. */
struct capio_memory {
	void *start;
	dma_addr_t dma;
	size_t size; /* with the padding, in whole pages */
};

/* A bound device. It is no bus master until its stub makes it one. */
struct capio_pci {
	struct capio_device device;
	struct pci_dev *dev;
	void __iomem *bar;			       /* BAR0 */
	struct capio_memory memory[CAPIO_MAX_REGIONS]; /* of the DMA regions */
	struct iommu_domain *domain; /* NULL unless the device is confined */
};

struct capio_pci_stub {
	/* An operation that is left out does the least that it can. */
	struct capio_stub stub;
	struct pci_device_id ids[2];
	/* Of the stub's own structure, which starts with a struct capio_pci. */
	size_t size;
	/* Optional. Sets the device up, before the slicer hears of it. */
	int (*probe)(struct capio_pci *pci);
	/* Optional. Ends all DMA, before the regions' memory is freed. */
	void (*stop)(struct capio_pci *pci);
	/* The rest is for capio_pci_register(). */
	void (*release)(struct capio_owner *owner);
	struct pci_driver driver;
};

/* Starts the initializer of one. @MAP is the prefix of its map's macros. */
#define CAPIO_PCI_STUB(MAP, vendor_id, device_id)                             \
	.stub.name = MAP##_DEVICE_NAME,                                       \
	.stub.regions = (const struct capio_region_spec[])MAP##_REGION_SPECS, \
	.stub.region_count = MAP##_REGION_COUNT,                              \
	.ids = { { PCI_DEVICE(vendor_id, device_id) } },                      \
	.driver.name = "capio-" MAP##_DEVICE_NAME

/* With no exit function the module cannot be unloaded. */
#define module_capio_pci_stub(pci_stub)                             \
	static int __init stub_init(void)                           \
	{                                                           \
		return capio_pci_register(&(pci_stub), THIS_MODULE, \
					  KBUILD_MODNAME);          \
	}                                                           \
	module_init(stub_init)

int capio_pci_register(struct capio_pci_stub *stub, struct module *module,
		       const char *module_name);

/*
 * The default prepare(): places the region barN at that BAR, and gives each DMA
 * region zeroed memory.
 */
int capio_pci_prepare(struct capio_device *device);

/*
 * pci-iommu.c. A confined device reaches only the DMA regions that are exposed.
 * A stub that exposes each owner's, and hides them again, may set can_confine
 * in its probe(). These two do nothing for a device that is not confined.
 */
int capio_pci_expose(struct capio_pci *pci, u32 region);
void capio_pci_hide(struct capio_pci *pci, u32 region);

/* For capio_pci_prepare(). */
int capio_pci_confine(struct capio_pci *pci);
void capio_pci_unconfine(struct capio_pci *pci);
dma_addr_t capio_pci_iova(u32 region);

static inline struct capio_pci *to_capio_pci(struct capio_device *device)
{
	return container_of(device, struct capio_pci, device);
}

#endif
