// SPDX-License-Identifier: GPL-2.0-only
/*
 * A confined device gets an IOMMU domain of its own. The DMA API's would pack
 * the regions side by side, and is where Linux maps the MSI doorbell.
 */
#include <linux/iommu.h>
#include <linux/sizes.h>

#include "pci-stub.h"

/*
 * Clear of the physical addresses that a driver might pass off as its own. The
 * gaps are longer than a descriptor reaches, so an over-read meets a fault.
 */
#define FIRST_IOVA   (64ull * SZ_1G)
#define IOVA_SPACING SZ_16M

static_assert(IOVA_SPACING >= CAPIO_MAX_DMA_SIZE + SZ_1M);

dma_addr_t capio_pci_iova(u32 region)
{
	return FIRST_IOVA + region * IOVA_SPACING;
}

int capio_pci_confine(struct capio_pci *pci)
{
	struct device *dev = &pci->dev->dev;
	struct iommu_domain *domain = iommu_paging_domain_alloc(dev);
	int err;

	if (IS_ERR(domain))
		return PTR_ERR(domain);
	err = iommu_attach_device(domain, dev);
	if (err)
		iommu_domain_free(domain);
	else
		pci->domain = domain;
	return err;
}

void capio_pci_unconfine(struct capio_pci *pci)
{
	if (!pci->domain)
		return;
	iommu_detach_device(pci->domain, &pci->dev->dev);
	iommu_domain_free(pci->domain);
	pci->domain = NULL;
}

/*
 * Nothing is mapped read-only, because that would promise too much: QEMU's
 * e1000e stores checksums through a mapping that it made for reading. So every
 * exposed page must be one that the owner may safely write.
 */
int capio_pci_expose(struct capio_pci *pci, u32 region)
{
	const struct capio_memory *memory = &pci->memory[region];

	if (!pci->domain)
		return 0;
	return iommu_map(pci->domain, memory->dma, virt_to_phys(memory->start),
			 memory->size, IOMMU_READ | IOMMU_WRITE | IOMMU_CACHE,
			 GFP_KERNEL);
}
EXPORT_SYMBOL_GPL(capio_pci_expose);

/* The IOMMU has forgotten the translation by the time that this returns. */
void capio_pci_hide(struct capio_pci *pci, u32 region)
{
	const struct capio_memory *memory = &pci->memory[region];

	if (pci->domain)
		WARN_ON(iommu_unmap(pci->domain, memory->dma, memory->size) !=
			memory->size);
}
EXPORT_SYMBOL_GPL(capio_pci_hide);
