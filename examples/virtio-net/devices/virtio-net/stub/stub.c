// SPDX-License-Identifier: GPL-2.0-only
/*
 * The trusted part of the virtio-net driver. It negotiates the features, and
 * builds both queues so that offer i is always descriptor i, and descriptor i is
 * always buffer i. The generic hand-over resets the device and zeroes its memory.
 */
#include <capio/devices/virtio-net.h>
#include <capio/stub.h>
#include <linux/delay.h>
#include <linux/io-64-nonatomic-lo-hi.h>

/* MAC, VERSION_1 and ACCESS_PLATFORM: no offloads, and no control queue. */
#define FEATURES (BIT_ULL(5) | BIT_ULL(32) | BIT_ULL(33))

#define MAX_ENTRIES  256
#define BUFFER_SIZE  VIRTIO_NET_RX_BUFFERS_ENTRY_SIZE
#define NO_INTERRUPT 1

/* The backlog is gone after so many polls with no frame, or after so long. */
#define QUIET_POLLS 5
#define DRAIN_MS    500

struct descriptor {
	__le64 address;
	__le32 length;
	__le16 flags, next;
};

/* An available ring. A used one starts with the same two fields. */
struct ring {
	__le16 flags, index, entries[];
};

struct queue {
	u16 number, flags;
	u32 length; /* that each descriptor starts with */
	u32 doorbell;
	u32 descriptors, available, used, buffers; /* regions */
};

static const struct queue rx = {
	.number = 0,
	.flags = VIRTIO_NET_TXD_FLAGS_WRITE,
	.length = BUFFER_SIZE,
	.doorbell = VIRTIO_NET_RX_NOTIFY,
	.descriptors = VIRTIO_NET_REGION_RX_RING,
	.available = VIRTIO_NET_REGION_RX_AVAILABLE,
	.used = VIRTIO_NET_REGION_RX_USED,
	.buffers = VIRTIO_NET_REGION_RX_BUFFERS,
};

static const struct queue tx = {
	.number = 1,
	.doorbell = VIRTIO_NET_TX_NOTIFY,
	.descriptors = VIRTIO_NET_REGION_TX_RING,
	.available = VIRTIO_NET_REGION_TX_AVAILABLE,
	.used = VIRTIO_NET_REGION_TX_USED,
	.buffers = VIRTIO_NET_REGION_TX_BUFFERS,
};

#define REGISTER(pci, name) ((pci)->bars[4] + VIRTIO_NET_##name)

/* The map has fixed places, where virtio lets a device choose its own. */
static int probe(struct capio_pci *pci)
{
	/* By a capability's type: common, doorbells, interrupt status, network. */
	static const u32 places[] = { [1] = VIRTIO_NET_DEVICE_FEATURE_SELECT,
				      [2] = VIRTIO_NET_RX_NOTIFY,
				      [3] = VIRTIO_NET_ISR,
				      [4] = VIRTIO_NET_MAC };
	struct pci_dev *dev = pci->dev;
	u8 at = pci_find_capability(dev, PCI_CAP_ID_VNDR);

	for (; at; at = pci_find_next_capability(dev, at, PCI_CAP_ID_VNDR)) {
		u32 offset,
			spacing = VIRTIO_NET_TX_NOTIFY - VIRTIO_NET_RX_NOTIFY;
		u8 type, bar;

		pci_read_config_byte(dev, at + 3, &type);
		pci_read_config_byte(dev, at + 4, &bar);
		pci_read_config_dword(dev, at + 8, &offset);
		if (type == 2)
			pci_read_config_dword(dev, at + 16, &spacing);
		if (type && type < ARRAY_SIZE(places) &&
		    (bar != 4 || offset != places[type] || spacing != 4)) {
			pci_err(dev,
				"virtio structure %u is not where the map has it\n",
				type);
			return -ENODEV;
		}
	}
	return 0;
}

static int prepare(struct capio_device *device)
{
	struct capio_pci *pci = to_capio_pci(device);
	u32 rx_entries = capio_pci_entries(pci, rx.descriptors);
	u32 tx_entries = capio_pci_entries(pci, tx.descriptors);

	if (!is_power_of_2(rx_entries) || !is_power_of_2(tx_entries) ||
	    max(rx_entries, tx_entries) > MAX_ENTRIES) {
		device->refusal =
			"a ring's entries must be a power of two, up to 256";
		return -EINVAL;
	}
	return capio_pci_prepare(device);
}

static void build_queue(struct capio_pci *pci, const struct queue *queue)
{
	const struct capio_memory *memory = pci->memory;
	struct descriptor *descriptors = memory[queue->descriptors].start;
	struct ring *available = memory[queue->available].start;
	struct ring *used = memory[queue->used].start;
	u32 entries = capio_pci_entries(pci, queue->descriptors);

	for (u32 i = 0; i < entries; i++) {
		descriptors[i] = (struct descriptor){
			.address = cpu_to_le64(memory[queue->buffers].dma +
					       i * BUFFER_SIZE),
			.length = cpu_to_le32(queue->length),
			.flags = cpu_to_le16(queue->flags),
		};
		available->entries[i] = cpu_to_le16(i);
	}
	*available = (struct ring){ .flags = cpu_to_le16(NO_INTERRUPT) };
	*used = (struct ring){};

	writew(queue->number, REGISTER(pci, QUEUE_SELECT));
	writew(entries, REGISTER(pci, QUEUE_LENGTH));
	lo_hi_writeq(memory[queue->descriptors].dma,
		     REGISTER(pci, QUEUE_DESCRIPTORS));
	lo_hi_writeq(memory[queue->available].dma,
		     REGISTER(pci, QUEUE_AVAILABLE));
	lo_hi_writeq(memory[queue->used].dma, REGISTER(pci, QUEUE_USED));
	writew(1, REGISTER(pci, QUEUE_ENABLE));
}

/* Leaves the device running, with both queues empty. */
static int start(struct capio_pci *pci)
{
	u8 status = VIRTIO_NET_STATUS_ACKNOWLEDGE | VIRTIO_NET_STATUS_DRIVER;

	writeb(0, REGISTER(pci, STATUS));
	if (readb(REGISTER(pci, STATUS)))
		return -EIO;
	writeb(status, REGISTER(pci, STATUS));
	for (int half = 0; half < 2; half++) {
		writel(half, REGISTER(pci, DRIVER_FEATURE_SELECT));
		writel(FEATURES >> 32 * half, REGISTER(pci, DRIVER_FEATURE));
	}
	status |= VIRTIO_NET_STATUS_FEATURES_OK;
	writeb(status, REGISTER(pci, STATUS));
	if (readb(REGISTER(pci, STATUS)) != status)
		return -EIO;

	build_queue(pci, &rx);
	build_queue(pci, &tx);
	pci_set_master(pci->dev);
	writeb(status | VIRTIO_NET_STATUS_DRIVER_OK, REGISTER(pci, STATUS));
	return 0;
}

/* Frames that found no buffer wait outside the device, and outlast its reset. */
static void drain(struct capio_pci *pci)
{
	struct ring *available = pci->memory[rx.available].start;
	const struct ring *used = pci->memory[rx.used].start;
	u32 entries = capio_pci_entries(pci, rx.descriptors);
	unsigned long end = jiffies + msecs_to_jiffies(DRAIN_MS);

	for (int quiet = 0; quiet < QUIET_POLLS && time_before(jiffies, end);) {
		__le16 seen = READ_ONCE(used->index);

		WRITE_ONCE(available->index,
			   cpu_to_le16(le16_to_cpu(seen) + entries));
		writew(rx.number, pci->bars[4] + rx.doorbell);
		fsleep(USEC_PER_MSEC);
		quiet = READ_ONCE(used->index) == seen ? quiet + 1 : 0;
	}
}

static bool drives(struct capio_owner *owner, const struct queue *queue)
{
	return capio_may_write(owner, VIRTIO_NET_REGION_BAR4, queue->doorbell,
			       4);
}

static int claim(struct capio_owner *owner)
{
	struct capio_pci *pci = to_capio_pci(owner->device);
	int error;

	if (!drives(owner, &rx) && !drives(owner, &tx))
		return 0;
	/* Another role drives the other queue. */
	if (readb(REGISTER(pci, STATUS)) & VIRTIO_NET_STATUS_DRIVER_OK)
		return 0;

	error = start(pci);
	if (error || !capio_defends(CAPIO_DEFENCE_SCRUB))
		return error;
	drain(pci);
	error = start(pci);
	memset(pci->memory[rx.used].start, 0, pci->memory[rx.used].size);
	memset(pci->memory[rx.buffers].start, 0, pci->memory[rx.buffers].size);
	return error;
}

static void set_rx_flags(struct capio_owner *owner, u16 flags)
{
	struct ring *available =
		to_capio_pci(owner->device)->memory[rx.available].start;

	WRITE_ONCE(available->flags, cpu_to_le16(flags));
	mb();
}

static int enable_interrupt(struct capio_owner *owner)
{
	if (!drives(owner, &rx))
		return -EACCES;
	set_rx_flags(owner, 0);
	return 0;
}

static void disable_interrupt(struct capio_owner *owner)
{
	set_rx_flags(owner, NO_INTERRUPT);
}

static struct capio_pci_stub virtio_net = {
	CAPIO_PCI_STUB(VIRTIO_NET),
	.probe = probe,
	.stub.prepare = prepare,
	.stub.claim = claim,
	.enable_interrupt = enable_interrupt,
	.disable_interrupt = disable_interrupt,
};
module_capio_pci_stub(virtio_net);

MODULE_DESCRIPTION("CAPIO stub for virtio-net");
MODULE_LICENSE("GPL");
