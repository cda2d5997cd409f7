// SPDX-License-Identifier: BSD-2-Clause
/* A sound stub, but for one fault in its call. test_findings.py has these numbers. */
#include <linux/interrupt.h>

#include <capio/devices/gadget.h>
#include <capio/stub.h>

enum fault {
	SOUND = 1,
	CLEARS_ALL_BUFFERS,
	WARNS,
	NEVER_ACKNOWLEDGES,
};

static int claim(struct capio_owner *owner)
{
	struct capio_pci *pci = to_capio_pci(owner->device);

	writel(pci->memory[GADGET_REGION_BUFFERS].dma,
	       pci->bars[0] + GADGET_ADDRESS);
	writel(1, pci->bars[0] + GADGET_MODE);
	pci_set_master(pci->dev);
	return 0;
}

static void release(struct capio_owner *owner)
{
}

static irqreturn_t ignore(int irq, void *pci)
{
	return IRQ_HANDLED;
}

static int call(struct capio_owner *owner, u32 operation, u32 argument,
		const capio_cap_t *buffer, u64 *result)
{
	struct capio_pci *pci = to_capio_pci(owner->device);
	enum fault fault = capio_pci_entries(pci, GADGET_REGION_FAULT);

	if (operation != 2 || argument != 1)
		return -EOPNOTSUPP;
	if (fault == CLEARS_ALL_BUFFERS)
		memset(pci->memory[GADGET_REGION_BUFFERS].start, 0, 128);
	WARN_ON(fault == WARNS);
	if (fault == NEVER_ACKNOWLEDGES)
		return request_irq(pci->dev->irq, ignore, IRQF_SHARED, "gadget",
				   pci);
	return 0;
}

static struct capio_pci_stub gadget = {
	CAPIO_PCI_STUB(GADGET),	 .dma_bits = 32,    .stub.claim = claim,
	.stub.release = release, .stub.call = call,
};
module_capio_pci_stub(gadget);

MODULE_DESCRIPTION("A stub for tests");
MODULE_LICENSE("Dual BSD/GPL");
