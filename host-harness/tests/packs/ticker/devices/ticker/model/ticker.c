// SPDX-License-Identifier: BSD-2-Clause
/* While RUN is set, writes LENGTH bytes to ADDRESS every millisecond. It has no reset. */
#include "qemu/osdep.h"
#include "hw/pci/pci_device.h"
#include "qemu/timer.h"

enum {
	RUN,
	ADDRESS,
	LENGTH,
	NOTE,
	REGISTERS
};

#define TYPE_TICKER "ticker"
OBJECT_DECLARE_SIMPLE_TYPE(Ticker, TICKER)

struct Ticker {
	PCIDevice parent;
	MemoryRegion bar;
	QEMUTimer timer;
	uint32_t registers[REGISTERS];
};

static void ticker_tick(void *opaque)
{
	Ticker *s = opaque;
	uint8_t data[256];

	if (!s->registers[RUN])
		return;
	memset(data, 0x77, sizeof(data));
	pci_dma_write(&s->parent, s->registers[ADDRESS], data,
		      MIN(s->registers[LENGTH], sizeof(data)));
	timer_mod(&s->timer, qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL) + 1);
}

static uint64_t ticker_read(void *opaque, hwaddr offset, unsigned int size)
{
	return offset / 4 < REGISTERS ? TICKER(opaque)->registers[offset / 4] :
					1;
}

static void ticker_write(void *opaque, hwaddr offset, uint64_t value,
			 unsigned int size)
{
	if (offset / 4 < REGISTERS)
		TICKER(opaque)->registers[offset / 4] = value;
	if (offset / 4 == RUN)
		ticker_tick(opaque);
}

static const MemoryRegionOps ticker_ops = {
	.read = ticker_read,
	.write = ticker_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
};

static void ticker_realize(PCIDevice *pci, Error **errp)
{
	Ticker *s = TICKER(pci);

	timer_init_ms(&s->timer, QEMU_CLOCK_VIRTUAL, ticker_tick, s);
	memory_region_init_io(&s->bar, OBJECT(s), &ticker_ops, s, TYPE_TICKER,
			      0x1000);
	pci_register_bar(pci, 0, PCI_BASE_ADDRESS_SPACE_MEMORY, &s->bar);
}

static void ticker_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->realize = ticker_realize;
	pci->vendor_id = 0x1234;
	pci->device_id = 0x7e57;
	pci->class_id = PCI_CLASS_OTHERS;
}

static const TypeInfo ticker_types[] = { {
	.name = TYPE_TICKER,
	.parent = TYPE_PCI_DEVICE,
	.instance_size = sizeof(Ticker),
	.class_init = ticker_class_init,
	.interfaces =
		(InterfaceInfo[]){ { INTERFACE_CONVENTIONAL_PCI_DEVICE }, {} },
} };

DEFINE_TYPES(ticker_types)
