// SPDX-License-Identifier: GPL-2.0-only
/* Binds QEMU's edu device. It never becomes a bus master, so it has no DMA. */
#include <linux/module.h>
#include <linux/pci.h>

#include <capio/devices/edu.h>

#include "../../slicer/linux/stub.h"

#define PCI_VENDOR_ID_QEMU     0x1234
#define PCI_DEVICE_ID_QEMU_EDU 0x11e8

struct edu_stub {
	struct capio_device device;
	struct pci_dev *pci;
	void __iomem *bar;
};

static const struct capio_region_spec region_specs[] = EDU_REGION_SPECS;

static struct edu_stub *to_stub(struct capio_device *device)
{
	return container_of(device, struct edu_stub, device);
}

static int prepare(struct capio_device *device)
{
	device->regions[EDU_REGION_BAR0].physical =
		pci_resource_start(to_stub(device)->pci, 0);
	return 0;
}

static int claim(struct capio_owner *owner)
{
	return 0;
}

/* The next owner must not find this one's numbers. */
static void release(struct capio_owner *owner)
{
	static const u32 kept[] = { EDU_LIVENESS, EDU_FACTORIAL };

	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		if (capio_may_write(owner, EDU_REGION_BAR0, kept[i], 4))
			writel(0, to_stub(owner->device)->bar + kept[i]);
}

static int call(struct capio_owner *owner, u32 operation, u32 argument,
		const capio_cap_t *buffer, u64 *result)
{
	return -EOPNOTSUPP;
}

static const struct capio_stub edu_operations = {
	.name = EDU_DEVICE_NAME,
	.regions = region_specs,
	.region_count = ARRAY_SIZE(region_specs),
	.prepare = prepare,
	.claim = claim,
	.release = release,
	.call = call,
};

static int edu_probe(struct pci_dev *pci, const struct pci_device_id *id)
{
	struct edu_stub *stub =
		devm_kzalloc(&pci->dev, sizeof(*stub), GFP_KERNEL);
	int err;

	if (!stub)
		return -ENOMEM;
	err = pcim_enable_device(pci) ?:
		      pcim_iomap_regions(pci, BIT(0), KBUILD_MODNAME);
	if (err)
		return err;
	stub->device.stub = &edu_operations;
	stub->pci = pci;
	stub->bar = pcim_iomap_table(pci)[0];
	pci_set_drvdata(pci, stub);
	return capio_register(&stub->device);
}

static void edu_remove(struct pci_dev *pci)
{
	struct edu_stub *stub = pci_get_drvdata(pci);

	capio_unregister(&stub->device);
}

static const struct pci_device_id edu_ids[] = {
	{ PCI_VDEVICE(QEMU, PCI_DEVICE_ID_QEMU_EDU) }, {}
};

static struct pci_driver edu_driver = {
	.name = "capio-edu",
	.id_table = edu_ids,
	.probe = edu_probe,
	.remove = edu_remove,
};

/* With no exit function the module cannot be unloaded. */
static int __init edu_init(void)
{
	return pci_register_driver(&edu_driver);
}
module_init(edu_init);

MODULE_DESCRIPTION("CAPIO stub for QEMU's edu device");
MODULE_LICENSE("GPL");
