// SPDX-License-Identifier: BSD-2-Clause
/* A sound stub, but for one fault. test_handover.py reads the names below. */
#include <linux/dmapool.h>

#include <capio/devices/ticker.h>
#include <capio/stub.h>

enum fault {
	SOUND = 1,
	STAYS_MASTER,
	ONLY_ENDS_MASTERING,
	USES_COHERENT,
	USES_MAPPED,
	USES_POOL,
	KEEPS_INPUT,
	KEEPS_OUTPUT,
	KEEPS_NOTE,
	KEEPS_RUNNING,
	OVERRUNS,
	AIMS_AT_KERNEL,
	AIMS_AT_NOTHING,
	WARNS,
};

static bool has(struct capio_pci *pci, enum fault fault)
{
	return capio_pci_entries(pci, TICKER_REGION_FAULT) == fault;
}

static dma_addr_t destination(struct capio_pci *pci)
{
	dma_addr_t dma = pci->memory[TICKER_REGION_OUTPUT].dma;
	struct device *dev = &pci->dev->dev;

	if (has(pci, USES_COHERENT))
		dmam_alloc_coherent(dev, PAGE_SIZE, &dma, GFP_KERNEL);
	if (has(pci, USES_MAPPED))
		dma = dma_map_page(dev, alloc_page(GFP_KERNEL), 0, PAGE_SIZE,
				   DMA_FROM_DEVICE);
	if (has(pci, USES_POOL))
		dma_pool_alloc(dmam_pool_create("ticks", dev, 64, 64, 0),
			       GFP_KERNEL, &dma);
	if (has(pci, AIMS_AT_KERNEL))
		dma = page_to_phys(alloc_page(GFP_KERNEL));
	return has(pci, AIMS_AT_NOTHING) ? 0xf0000000 : dma;
}

static int claim(struct capio_owner *owner)
{
	struct capio_pci *pci = to_capio_pci(owner->device);

	WARN_ON(has(pci, WARNS));
	writel(0, pci->bars[0] + TICKER_RUN);
	writel(destination(pci), pci->bars[0] + TICKER_ADDRESS);
	writel(64 + has(pci, OVERRUNS), pci->bars[0] + TICKER_LENGTH);
	if (!has(pci, KEEPS_NOTE) && capio_defends(CAPIO_DEFENCE_SCRUB))
		writel(0x2, pci->bars[0] + TICKER_NOTE);
	pci_set_master(pci->dev);
	return 0;
}

static void release(struct capio_owner *owner)
{
	struct capio_pci *pci = to_capio_pci(owner->device);

	if (!has(pci, KEEPS_RUNNING) && capio_defends(CAPIO_DEFENCE_QUIET)) {
		if (!has(pci, ONLY_ENDS_MASTERING))
			writel(0, pci->bars[0] + TICKER_RUN);
		if (!has(pci, STAYS_MASTER))
			pci_clear_master(pci->dev);
	}
	if (!has(pci, KEEPS_INPUT))
		memset(pci->memory[TICKER_REGION_INPUT].start, 0, 64);
	if (!has(pci, KEEPS_OUTPUT))
		memset(pci->memory[TICKER_REGION_OUTPUT].start, 0, 64);
}

static struct capio_pci_stub ticker = {
	CAPIO_PCI_STUB(TICKER),
	.dma_bits = 32,
	.stub.claim = claim,
	.stub.release = release,
};
module_capio_pci_stub(ticker);

MODULE_DESCRIPTION("A stub for tests");
MODULE_LICENSE("Dual BSD/GPL");
