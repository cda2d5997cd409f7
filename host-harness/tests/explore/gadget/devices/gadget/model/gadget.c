// SPDX-License-Identifier: BSD-2-Clause
/* See the map. It has no saved state and no reset handler, as a first model may not. */
#include "qemu/osdep.h"
#include "hw/pci/pci_device.h"

enum {
	LEFT,
	RIGHT,
	ADDRESS,
	MODE,
	NOTE,
	KEY,
	MIRROR,
	RAISE,
	CAUSE,
	JAM,
	ABORT,
	SPIN,
};

#define BUFFER_SIZE 64
#define RESET_KEY   0x5ec2e7ed

#define TYPE_GADGET "gadget"
OBJECT_DECLARE_SIMPLE_TYPE(Gadget, GADGET)

struct Gadget {
	PCIDevice parent;
	MemoryRegion bar;
	uint32_t kept[NOTE + 1];
	bool jammed;
};

static uint64_t gadget_read(void *opaque, hwaddr offset, unsigned int size)
{
	Gadget *s = opaque;

	if (offset / 4 == CAUSE)
		pci_irq_deassert(&s->parent);
	return offset / 4 <= NOTE ? s->kept[offset / 4] : 0;
}

static void gadget_write(void *opaque, hwaddr offset, uint64_t value,
			 unsigned int size)
{
	static const uint8_t zeros[BUFFER_SIZE];
	Gadget *s = opaque;
	hwaddr which = offset / 4;

	if (s->kept[MODE] && (which == LEFT || (which == RIGHT && !s->jammed)))
		pci_dma_write(&s->parent,
			      s->kept[ADDRESS] + which * BUFFER_SIZE, zeros,
			      BUFFER_SIZE);
	else if (which >= ADDRESS && which <= NOTE)
		s->kept[which] = value;
	else if (which == KEY && value == RESET_KEY)
		memset(s->kept, 0, sizeof(s->kept));
	else if (which == MIRROR)
		s->kept[MODE] |= value & 0x10;
	else if (which == RAISE && value & 1)
		pci_irq_assert(&s->parent);
	else if (which == JAM && value & 4)
		s->jammed = true;
	assert(which != ABORT || !(value & 8));
	while (which == SPIN && value & 2)
		barrier();
}

static const MemoryRegionOps gadget_ops = {
	.read = gadget_read,
	.write = gadget_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
};

static void gadget_realize(PCIDevice *pci, Error **errp)
{
	Gadget *s = GADGET(pci);

	pci_config_set_interrupt_pin(pci->config, 1);
	memory_region_init_io(&s->bar, OBJECT(s), &gadget_ops, s, TYPE_GADGET,
			      0x1000);
	pci_register_bar(pci, 0, PCI_BASE_ADDRESS_SPACE_MEMORY, &s->bar);
}

static void gadget_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->realize = gadget_realize;
	pci->vendor_id = 0x1234;
	pci->device_id = 0x6ad6;
	pci->class_id = PCI_CLASS_OTHERS;
}

static const TypeInfo gadget_types[] = { {
	.name = TYPE_GADGET,
	.parent = TYPE_PCI_DEVICE,
	.instance_size = sizeof(Gadget),
	.class_init = gadget_class_init,
	.interfaces =
		(InterfaceInfo[]){ { INTERFACE_CONVENTIONAL_PCI_DEVICE }, {} },
} };

DEFINE_TYPES(gadget_types)
