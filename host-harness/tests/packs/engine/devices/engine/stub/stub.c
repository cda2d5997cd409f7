// SPDX-License-Identifier: BSD-2-Clause
/* Lets the owner make DMA, and tells it where its buffer is. */
#include <linux/iopoll.h>

#include <capio/devices/engine.h>
#include <capio/stub.h>

static int probe(struct capio_pci *pci)
{
	return capio_pci_reset(pci);
}

static int claim(struct capio_owner *owner)
{
	int err = capio_pci_claim(owner);

	if (!err)
		pci_set_master(to_capio_pci(owner->device)->dev);
	return err;
}

/* COMMAND ignores a write without RUN, so it takes a transfer to clear. */
static void release(struct capio_owner *owner)
{
	void __iomem *bar = to_capio_pci(owner->device)->bars[0];
	u32 command;

	pci_clear_master(to_capio_pci(owner->device)->dev);
	writel(ENGINE_TO_DEVICE_MEMORY, bar + ENGINE_TO);
	writel(sizeof(u32), bar + ENGINE_COUNT);
	writel(ENGINE_COMMAND_RUN, bar + ENGINE_COMMAND);
	readl_poll_timeout(bar + ENGINE_COMMAND, command, !command,
			   USEC_PER_MSEC, 5 * USEC_PER_SEC);
	capio_pci_release(owner);
}

static int call(struct capio_owner *owner, u32 operation, u32 argument,
		const capio_cap_t *buffer, u64 *result)
{
	*result = to_capio_pci(owner->device)->memory[ENGINE_REGION_BUFFER].dma;
	return 0;
}

static struct capio_pci_stub engine = {
	CAPIO_PCI_STUB(ENGINE), .dma_bits = 32,		 .probe = probe,
	.stub.claim = claim,	.stub.release = release, .stub.call = call,
};
module_capio_pci_stub(engine);

MODULE_DESCRIPTION("A stub for tests");
MODULE_LICENSE("Dual BSD/GPL");
