// SPDX-License-Identifier: GPL-2.0-only
/*
 * The pages outside the maps' regions that a device was ever meant to reach, so
 * that the harness can tell a stray transfer from others. It enforces nothing.
 *
 * guest/pack.mk renames a stub's calls of the DMA API to the functions here.
 */
#include <linux/dma-direct.h>
#include <linux/dmapool.h>
#include <linux/iommu.h>
#include <linux/seq_file.h>
#include <linux/vmalloc.h>

#include "pci.h"

static unsigned long *given; /* a bit for each page frame */
static unsigned long frames;

int __init capio_dma_pages_init(void)
{
	frames = PHYS_PFN(virt_to_phys(high_memory - 1)) + 1;
	given = bitmap_zalloc(frames, GFP_KERNEL);
	return given ? 0 : -ENOMEM;
}

void capio_dma_pages_free(void)
{
	bitmap_free(given);
}

void capio_dma_pages_add(phys_addr_t address)
{
	if (PHYS_PFN(address) < frames)
		set_bit(PHYS_PFN(address), given);
}

int capio_dma_pages_show(struct seq_file *file, void *unused)
{
	unsigned long start, end;

	for_each_set_bitrange(start, end, given, frames)
		seq_printf(file, "0x%lx 0x%lx\n", start << PAGE_SHIFT,
			   (end - start) << PAGE_SHIFT);
	return 0;
}

static void add_mapping(struct device *dev, dma_addr_t dma, size_t size)
{
	struct iommu_domain *domain = iommu_get_domain_for_dev(dev);

	for (dma_addr_t at = dma & PAGE_MASK; at < dma + size; at += PAGE_SIZE)
		capio_dma_pages_add(domain ? iommu_iova_to_phys(domain, at) :
					     dma_to_phys(dev, at));
}

#define WRAPPER(name)              \
	typeof(name) capio_##name; \
	EXPORT_SYMBOL_GPL(capio_##name)

WRAPPER(dma_alloc_attrs);
WRAPPER(dmam_alloc_attrs);
WRAPPER(dma_alloc_pages);
WRAPPER(dma_map_page_attrs);
WRAPPER(dma_map_sg_attrs);
WRAPPER(dma_pool_alloc);

void *capio_dma_alloc_attrs(struct device *dev, size_t size, dma_addr_t *dma,
			    gfp_t flags, unsigned long attrs)
{
	void *start = dma_alloc_attrs(dev, size, dma, flags, attrs);

	if (start)
		add_mapping(dev, *dma, size);
	return start;
}

void *capio_dmam_alloc_attrs(struct device *dev, size_t size, dma_addr_t *dma,
			     gfp_t flags, unsigned long attrs)
{
	void *start = dmam_alloc_attrs(dev, size, dma, flags, attrs);

	if (start)
		add_mapping(dev, *dma, size);
	return start;
}

struct page *capio_dma_alloc_pages(struct device *dev, size_t size,
				   dma_addr_t *dma,
				   enum dma_data_direction direction,
				   gfp_t flags)
{
	struct page *first = dma_alloc_pages(dev, size, dma, direction, flags);

	if (first)
		add_mapping(dev, *dma, size);
	return first;
}

dma_addr_t capio_dma_map_page_attrs(struct device *dev, struct page *page,
				    size_t offset, size_t size,
				    enum dma_data_direction direction,
				    unsigned long attrs)
{
	dma_addr_t dma =
		dma_map_page_attrs(dev, page, offset, size, direction, attrs);

	if (!dma_mapping_error(dev, dma))
		add_mapping(dev, dma, size);
	return dma;
}

unsigned int capio_dma_map_sg_attrs(struct device *dev, struct scatterlist *sg,
				    int count,
				    enum dma_data_direction direction,
				    unsigned long attrs)
{
	unsigned int mapped =
		dma_map_sg_attrs(dev, sg, count, direction, attrs);

	for (unsigned int i = 0; i < mapped; i++, sg = sg_next(sg))
		add_mapping(dev, sg_dma_address(sg), sg_dma_len(sg));
	return mapped;
}

/* A pool does not tell the size of its blocks, so only the first page counts. */
void *capio_dma_pool_alloc(struct dma_pool *pool, gfp_t flags, dma_addr_t *dma)
{
	void *block = dma_pool_alloc(pool, flags, dma);

	if (block)
		capio_dma_pages_add(is_vmalloc_addr(block) ?
					    PFN_PHYS(vmalloc_to_pfn(block)) :
					    virt_to_phys(block));
	return block;
}
