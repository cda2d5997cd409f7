// SPDX-License-Identifier: BSD-2-Clause
/* A device that copies memory a moment after it is told to, and then sends an MSI. */
#include "qemu/osdep.h"
#include "hw/pci/msi.h"
#include "hw/pci/pci_device.h"
#include "migration/vmstate.h"
#include "qemu/log.h"
#include "qemu/timer.h"
#include "copier.h"

#define TYPE_COPIER "copier"
OBJECT_DECLARE_SIMPLE_TYPE(Copier, COPIER)

struct Copier {
	PCIDevice parent;
	MemoryRegion bar;
	QEMUTimer timer;
	uint32_t registers[COPIER_REGISTERS];
};

/* Each part goes by another of QEMU's accessors. */
static void copy(void *opaque)
{
	Copier *s = opaque;
	AddressSpace *as = pci_get_address_space(&s->parent);
	hwaddr from = s->registers[COPIER_FROM], to = s->registers[COPIER_TO];
	MemTxAttrs attrs = MEMTXATTRS_UNSPECIFIED;
	uint8_t bytes[16];
	uint64_t word;

	pci_dma_read(&s->parent, from, bytes, 16);
	pci_dma_write(&s->parent, to, bytes, 16);
	address_space_read(as, from + 16, attrs, bytes, 16);
	address_space_write(as, to + 16, attrs, bytes, 16);
	word = address_space_ldq_le(as, from + 32, attrs, NULL);
	address_space_stq_le(as, to + 32, word, attrs, NULL);
	ldq_le_pci_dma(&s->parent, from + 48, &word, attrs);
	stq_le_pci_dma(&s->parent, to + 48, word, attrs);
	if (msi_enabled(&s->parent))
		msi_notify(&s->parent, 0);
}

static uint64_t copier_read(void *opaque, hwaddr offset, unsigned int size)
{
	return offset / 4 < COPIER_REGISTERS ?
		       COPIER(opaque)->registers[offset / 4] :
		       0;
}

static void copier_write(void *opaque, hwaddr offset, uint64_t value,
			 unsigned int size)
{
	Copier *s = opaque;

	if (offset / 4 >= COPIER_REGISTERS) {
		qemu_log_mask(LOG_GUEST_ERROR, "copier: no such register\n");
		return;
	}
	s->registers[offset / 4] = value;
	if (offset / 4 == COPIER_TO)
		timer_mod(&s->timer,
			  qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) + 1000);
}

static const MemoryRegionOps copier_ops = {
	.read = copier_read,
	.write = copier_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
};

static void copier_realize(PCIDevice *pci, Error **errp)
{
	Copier *s = COPIER(pci);
	int advanced = pci_add_capability(pci, PCI_CAP_ID_AF, 0x60,
					  PCI_CAP_AF_SIZEOF, errp);

	if (advanced < 0 || msi_init(pci, 0x40, 1, true, false, errp))
		return;
	pci->config[advanced + PCI_AF_CAP] = PCI_AF_CAP_TP | PCI_AF_CAP_FLR;
	timer_init_ns(&s->timer, QEMU_CLOCK_VIRTUAL, copy, s);
	memory_region_init_io(&s->bar, OBJECT(s), &copier_ops, s, TYPE_COPIER,
			      0x2000);
	pci_register_bar(pci, 2,
			 PCI_BASE_ADDRESS_MEM_TYPE_64 |
				 PCI_BASE_ADDRESS_MEM_PREFETCH,
			 &s->bar);
}

static const VMStateDescription copier_state = {
	.name = TYPE_COPIER,
	.fields =
		(const VMStateField[]){
			VMSTATE_PCI_DEVICE(parent, Copier),
#if COPIER_SAVES_REGISTERS
			VMSTATE_UINT32_ARRAY(registers, Copier,
					     COPIER_REGISTERS),
#endif
			VMSTATE_END_OF_LIST(),
		},
};

static void copier_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->realize = copier_realize;
	pci->vendor_id = 0x1234;
	pci->device_id = 0xc0b1;
	pci->class_id = PCI_CLASS_OTHERS;
	DEVICE_CLASS(class)->vmsd = &copier_state;
}

static const TypeInfo copier_types[] = { {
	.name = TYPE_COPIER,
	.parent = TYPE_PCI_DEVICE,
	.instance_size = sizeof(Copier),
	.class_init = copier_class_init,
	.interfaces =
		(InterfaceInfo[]){ { INTERFACE_CONVENTIONAL_PCI_DEVICE }, {} },
} };

DEFINE_TYPES(copier_types)
