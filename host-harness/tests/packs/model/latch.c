// SPDX-License-Identifier: BSD-2-Clause
/* A device with a constant at offset 0, and a register at offset 4. */
#include "qemu/osdep.h"
#include "hw/pci/pci_device.h"
#include "migration/vmstate.h"

#define CONSTANT 0x1a7c

#define TYPE_LATCH "latch"
OBJECT_DECLARE_SIMPLE_TYPE(Latch, LATCH)

struct Latch {
	PCIDevice parent;
	MemoryRegion bar;
	uint32_t value;
};

static uint64_t latch_read(void *opaque, hwaddr offset, unsigned int size)
{
	return offset == 4 ? LATCH(opaque)->value : CONSTANT;
}

static void latch_write(void *opaque, hwaddr offset, uint64_t value,
			unsigned int size)
{
	if (offset == 4)
		LATCH(opaque)->value = value;
}

static const MemoryRegionOps latch_ops = {
	.read = latch_read,
	.write = latch_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
};

static void latch_realize(PCIDevice *pci, Error **errp)
{
	Latch *s = LATCH(pci);

	memory_region_init_io(&s->bar, OBJECT(s), &latch_ops, s, TYPE_LATCH,
			      0x10);
	pci_register_bar(pci, 2, PCI_BASE_ADDRESS_MEM_TYPE_64, &s->bar);
}

static const VMStateDescription latch_state = {
	.name = TYPE_LATCH,
	.fields = (const VMStateField[]){ VMSTATE_PCI_DEVICE(parent, Latch),
					  VMSTATE_UINT32(value, Latch),
					  VMSTATE_END_OF_LIST() },
};

static void latch_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->realize = latch_realize;
	pci->vendor_id = 0x1234;
	pci->device_id = 0x1a7c;
	pci->class_id = PCI_CLASS_OTHERS;
	DEVICE_CLASS(class)->vmsd = &latch_state;
}

static const TypeInfo latch_types[] = { {
	.name = TYPE_LATCH,
	.parent = TYPE_PCI_DEVICE,
	.instance_size = sizeof(Latch),
	.class_init = latch_class_init,
	.interfaces =
		(InterfaceInfo[]){ { INTERFACE_CONVENTIONAL_PCI_DEVICE }, {} },
} };

DEFINE_TYPES(latch_types)
