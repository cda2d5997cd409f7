/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that the stub of a PCI device needs. A pack with no stub/ gets the generic
 * stub, which behaves as this one does:
 *
 *	#include <capio/devices/mine.h>
 *	#include <capio/stub.h>
 *
 *	static struct capio_pci_stub mine = { CAPIO_PCI_STUB(MINE) };
 *	module_capio_pci_stub(mine);
 *	MODULE_DESCRIPTION("CAPIO stub for my device");
 *	MODULE_LICENSE("GPL");
 *
 * Add only the operations in which a device differs. One lock is held over
 * every operation, so they need none of their own, and they may sleep.
 *
 * A stub may also call these, from the slicer's core:
 *
 *	capio_may_write(owner, region, offset, size)
 *		Whether the manifest lets an owner write any of those bytes.
 *	capio_locate_buffer(owner, buffer, size, access, &region, &offset)
 *		Checks a capability that a driver passed to .stub.call, and finds
 *		its place in one of that owner's DMA regions.
 *	capio_defends(CAPIO_DEFENCE_SCRUB), capio_defends(CAPIO_DEFENCE_QUIET)
 *		False in a control, which boots with that defence off.
 */
#ifndef CAPIO_LINUX_PCI_STUB_H
#define CAPIO_LINUX_PCI_STUB_H

#include <linux/module.h>
#include <linux/pci.h>

#include "../../linux/interrupt.h"
#include "../../linux/stub.h"

/* Physically contiguous, so that padding is where an over-read goes. */
struct capio_memory {
	void *start;
	dma_addr_t dma; /* the address to give the device */
	size_t size;	/* with the padding, in whole pages */
};

/* A bound device. It is no bus master until its stub calls pci_set_master(). */
struct capio_pci {
	struct capio_device device;
	struct pci_dev *dev;
	/* By the BAR's number. NULL unless the map has the region barN. */
	void __iomem *bars[PCI_STD_NUM_BARS];
	/* By the region's index, MINE_REGION_RING. Only DMA regions have any. */
	struct capio_memory memory[CAPIO_MAX_REGIONS];

	/* The rest is the slicer's own. */
	struct iommu_domain *domain; /* NULL unless the device is confined */
	struct capio_interrupt pin;
	struct capio_baseline *baseline;
	bool used; /* by an owner, since it was last cleaned */
};

struct capio_pci_stub {
	/*
	 * The operations that a stub may fill in:
	 *
	 * int prepare(struct capio_device *)
	 *	Runs once the manifest has fixed the regions' sizes. It must
	 *	call capio_pci_prepare(), which is the default. To refuse the
	 *	manifest, point device->refusal at the reason, and fail.
	 * int claim(struct capio_owner *)
	 *	Starts what the role drives, before the process gets a slice.
	 *	Make every descriptor safe, and only then allow bus mastering.
	 *	owner->keeps_data binds the role to its user. It is set already
	 *	if the role may write and the device has disks. Set it if what
	 *	an owner writes outlives it in any other way.
	 * void release(struct capio_owner *)
	 *	Ends that DMA and erases what the owner left. Its slices and its
	 *	interrupt handler are gone already. If this is left out, then
	 *	capio_pci_claim() runs before the stub's claim(), and
	 *	capio_pci_release() runs here and after a claim() that fails.
	 * int call(struct capio_owner *, u32 operation, u32 argument,
	 *	    const capio_cap_t *buffer, u64 *result)
	 *	Serves capio_call(). The default gives -EOPNOTSUPP.
	 */
	struct capio_stub stub;
	/* Of the stub's own structure, which starts with a struct capio_pci. */
	size_t size;
	/* The width of the device's DMA addresses, from 32. The default is 64. */
	unsigned int dma_bits;
	/*
	 * Optional. Sets the device up, before the slicer hears of it. If it
	 * fails, the user is shown what it logged with pci_err().
	 */
	int (*probe)(struct capio_pci *pci);
	/* Optional. Ends all DMA, before the regions' memory is freed. */
	void (*stop)(struct capio_pci *pci);
	/*
	 * If a register of the map has `acknowledges`, a role that may write can
	 * have a handler run at the device's interrupt pin. These two are for a
	 * device that must be told to raise it, and are optional. The first may
	 * refuse an owner with -EACCES.
	 */
	int (*enable_interrupt)(struct capio_owner *owner);
	void (*disable_interrupt)(struct capio_owner *owner);

	/* The rest is for CAPIO_PCI_STUB() and capio_pci_register(). */
	struct pci_device_id ids[2];
	bool has_iommu, has_interrupt, has_disks;
	int (*claim)(struct capio_owner *owner);
	void (*release)(struct capio_owner *owner);
	int status; /* of the last attempt to bind */
	struct pci_driver driver;
};

/* Starts the initializer of one. @MAP is the prefix of its map's macros. */
#define CAPIO_PCI_STUB(MAP)                                                   \
	.stub.name = MAP##_DEVICE_NAME,                                       \
	.stub.regions = (const struct capio_region_spec[])MAP##_REGION_SPECS, \
	.stub.region_count = MAP##_REGION_COUNT,                              \
	.ids = { { PCI_DEVICE(MAP##_PCI_VENDOR, MAP##_PCI_DEVICE) } },        \
	.has_iommu = MAP##_HAS_IOMMU, .has_interrupt = MAP##_HAS_INTERRUPT,   \
	.has_disks = MAP##_HAS_DISKS,                                         \
	.driver.name = "capio-" MAP##_DEVICE_NAME

/* With no exit function the module cannot be unloaded. */
#define module_capio_pci_stub(pci_stub)                             \
	static int __init stub_init(void)                           \
	{                                                           \
		return capio_pci_register(&(pci_stub), THIS_MODULE, \
					  KBUILD_MODNAME);          \
	}                                                           \
	module_init(stub_init)

/* Fails unless it has bound a device. */
int capio_pci_register(struct capio_pci_stub *stub, struct module *module,
		       const char *module_name);

/* Places the region barN at that BAR, and gives each DMA region zeroed memory. */
int capio_pci_prepare(struct capio_device *device);

/*
 * The generic hand-over, which treats the device as one whole. When the last
 * role that may write has gone, it resets the device, rewrites each granted
 * register that the reset left as it was, and zeroes the DMA regions. A claim
 * fails with -EBUSY while another writer holds that up, and with -EIO if it does
 * not work. Under an IOMMU, every DMA region is exposed while a writer is there.
 *
 * A stub with a release() of its own may call both, or neither.
 */
int capio_pci_claim(struct capio_owner *owner);
void capio_pci_release(struct capio_owner *owner);

/*
 * A function-level reset, or else a reset of the bus behind the device's own
 * bridge. It leaves the BARs in place and bus mastering off. Gives -ENOTTY if
 * there is neither, which only `reset = "stub"` in the map brings about.
 */
int capio_pci_reset(struct capio_pci *pci);

/*
 * Under a manifest with `iommu = true`, which the map must have too, the device
 * reaches only the DMA regions that are exposed. A stub that does not use
 * capio_pci_claim() exposes each owner's, and hides them once its DMA has ended.
 * Under any other manifest these do nothing.
 */
int capio_pci_expose(struct capio_pci *pci, u32 region);
void capio_pci_hide(struct capio_pci *pci, u32 region);

/* How many entries the manifest gives a DMA region. Valid from prepare() on. */
static inline u32 capio_pci_entries(const struct capio_pci *pci, u32 region)
{
	const struct capio_region *found = &pci->device.regions[region];

	return found->size / found->spec->entry_size;
}

static inline struct capio_pci *to_capio_pci(struct capio_device *device)
{
	return container_of(device, struct capio_pci, device);
}

#endif
