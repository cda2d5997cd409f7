// SPDX-License-Identifier: GPL-2.0-only
/*
 * A confined device gets an IOMMU domain of its own. The DMA API's would pack
 * the regions side by side, and is where Linux maps the MSI doorbell.
 */
#include <linux/iommu.h>
#include <linux/sizes.h>

#include "buffers.h"
#include "pci.h"

/*
 * Clear of the physical addresses that a driver might pass off as its own. The
 * gaps are longer than a descriptor reaches, so an over-read meets a fault.
 */
#define FIRST_IOVA   (64ull * SZ_1G)
#define IOVA_SPACING SZ_16M
/* For a device whose addresses are too narrow for those. */
#define FIRST_LOW_IOVA (3ull * SZ_1G)

static_assert(IOVA_SPACING >= CAPIO_MAX_DMA_SIZE + SZ_1M);

#define READ_WRITE (IOMMU_READ | IOMMU_WRITE | IOMMU_CACHE)

static bool is_narrow(struct capio_pci *pci)
{
	return dma_get_mask(&pci->dev->dev) < FIRST_IOVA;
}

dma_addr_t capio_pci_iova(struct capio_pci *pci, u32 region)
{
	return (is_narrow(pci) ? FIRST_LOW_IOVA : FIRST_IOVA) +
	       region * IOVA_SPACING;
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
 * network cards store checksums through a mapping that they made for reading. So every
 * exposed page must be one that the owner may safely write.
 */
int capio_pci_expose(struct capio_pci *pci, u32 region)
{
	const struct capio_memory *memory = &pci->memory[region];

	if (!pci->domain)
		return 0;
	return iommu_map(pci->domain, memory->dma, virt_to_phys(memory->start),
			 memory->size, READ_WRITE, GFP_KERNEL);
}
EXPORT_SYMBOL_GPL(capio_pci_expose);

/*
 * The IOMMU has forgotten the translation by the time that this returns. One
 * role drives a confined device, so its loans end here too.
 */
void capio_pci_hide(struct capio_pci *pci, u32 region)
{
	const struct capio_memory *memory = &pci->memory[region];

	if (!pci->domain)
		return;
	capio_buffers_unbind(pci);
	WARN_ON(iommu_unmap(pci->domain, memory->dma, memory->size) !=
		memory->size);
}
EXPORT_SYMBOL_GPL(capio_pci_hide);

/* Only a role whose own memory is exposed, since hiding that ends the loans. */
struct capio_pci *capio_pci_borrower(const struct capio_owner *owner)
{
	struct capio_pci *pci = to_capio_pci(owner->device);

	/* No stub but a PCI device's can confine it. */
	if (!owner->device->confined || is_narrow(pci))
		return ERR_PTR(-EOPNOTSUPP);
	for (u32 i = 0; i < owner->device->stub->region_count; i++)
		if (pci->memory[i].start &&
		    iommu_iova_to_phys(pci->domain, pci->memory[i].dma) &&
		    capio_may_write(owner, i, 0, pci->memory[i].size))
			return pci;
	return ERR_PTR(-EACCES);
}

/* They lie side by side: all that are mapped are the same driver's. */
dma_addr_t capio_pci_buffer_iova(u32 buffer)
{
	return FIRST_IOVA + CAPIO_MAX_REGIONS * IOVA_SPACING +
	       buffer * PAGE_SIZE;
}

int capio_pci_lend(struct capio_pci *pci, u32 buffer, phys_addr_t page)
{
	capio_dma_pages_add(page);
	return iommu_map(pci->domain, capio_pci_buffer_iova(buffer), page,
			 PAGE_SIZE, READ_WRITE, GFP_KERNEL);
}

void capio_pci_recall(struct capio_pci *pci, u32 buffer)
{
	WARN_ON(iommu_unmap(pci->domain, capio_pci_buffer_iova(buffer),
			    PAGE_SIZE) != PAGE_SIZE);
}
