// SPDX-License-Identifier: GPL-2.0-only
/* Binds QEMU's edu device. It never becomes a bus master, so it has no DMA. */
#include <linux/iopoll.h>

#include <capio/devices/edu.h>

#include <capio/stub.h>

/* The next owner must not find this one's numbers. */
static void release(struct capio_owner *owner)
{
	static const u32 kept[] = { EDU_LIVENESS, EDU_FACTORIAL };
	void __iomem *bar = to_capio_pci(owner->device)->bar;
	u32 status;

	/* While it computes, the device ignores a new number. */
	readl_poll_timeout(bar + EDU_STATUS, status,
			   !(status & EDU_STATUS_BUSY), 1000,
			   60 * USEC_PER_SEC);
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		if (capio_may_write(owner, EDU_REGION_BAR0, kept[i], 4))
			writel(0, bar + kept[i]);
}

static struct capio_pci_stub edu = {
	CAPIO_PCI_STUB(EDU, 0x1234, 0x11e8),
	.stub.release = release,
};
module_capio_pci_stub(edu);

MODULE_DESCRIPTION("CAPIO stub for QEMU's edu device");
MODULE_LICENSE("GPL");
