// SPDX-License-Identifier: GPL-2.0-only
/*
 * The generic stub: one with no operation of its own, made from data. Before the
 * lock, init writes a description of each device that has no compiled stub to
 * /proc/capio/bind. host-harness/capio/manifest/blob.py encodes it.
 */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "binding.h"
#include "pci.h"

#define DRIVER_PREFIX "capio-"
#define MAX_SIZE      SZ_256K

/* Little-endian, as the guest is. */
struct described_region {
	char name[CAPIO_NAME_SIZE];
	char entries_at_least[CAPIO_NAME_SIZE];
	u32 kind, entry_size, entries_multiple_of, alias_count;
};

struct description {
	char name[CAPIO_NAME_SIZE];
	u16 vendor, device;
	u8 has_iommu, has_interrupt, has_disks;
	u8 region_count;
	struct described_region regions[CAPIO_MAX_REGIONS];
	struct capio_alias aliases[]; /* of each region in turn */
};

/* It points into its description. Neither is freed once a device is bound. */
struct generic_stub {
	struct capio_pci_stub pci;
	struct capio_region_spec regions[CAPIO_MAX_REGIONS];
	char driver_name[sizeof(DRIVER_PREFIX) + CAPIO_NAME_SIZE];
};

static bool is_terminated(const char name[CAPIO_NAME_SIZE])
{
	return !name[CAPIO_NAME_SIZE - 1];
}

static bool is_valid(const struct description *map, size_t size)
{
	const struct capio_alias *alias = map->aliases;
	const void *end = (const void *)map + size;

	if (!is_terminated(map->name) || map->region_count > CAPIO_MAX_REGIONS)
		return false;
	for (u32 i = 0; i < map->region_count; i++) {
		const struct described_region *region = &map->regions[i];

		if (!is_terminated(region->name) ||
		    !is_terminated(region->entries_at_least) ||
		    region->kind > CAPIO_REGION_DMA || !region->entry_size ||
		    !region->entries_multiple_of)
			return false;
		for (u32 n = 0; n < region->alias_count; n++, alias++)
			if ((const void *)(alias + 1) > end ||
			    !capio_covers(0, region->entry_size,
					  max(alias->offset, alias->target),
					  alias->size))
				return false;
	}
	return alias == end;
}

static void fill(struct generic_stub *stub, const struct description *map)
{
	const struct capio_alias *aliases = map->aliases;

	for (u32 i = 0; i < map->region_count; i++) {
		const struct described_region *region = &map->regions[i];
		const char *other = region->entries_at_least;

		stub->regions[i] = (struct capio_region_spec){
			.name = region->name,
			.kind = region->kind,
			.entry_size = region->entry_size,
			.entries_multiple_of = region->entries_multiple_of,
			.entries_at_least = *other ? other : NULL,
			.alias_count = region->alias_count,
			.aliases = aliases,
		};
		aliases += region->alias_count;
	}
	sprintf(stub->driver_name, DRIVER_PREFIX "%s", map->name);
	stub->pci = (struct capio_pci_stub){
		.stub.name = map->name,
		.stub.regions = stub->regions,
		.stub.region_count = map->region_count,
		.ids = { { PCI_DEVICE(map->vendor, map->device) } },
		.has_iommu = map->has_iommu,
		.has_interrupt = map->has_interrupt,
		.has_disks = map->has_disks,
		.driver.name = stub->driver_name,
	};
}

static ssize_t bind_write(struct file *file, const char __user *data,
			  size_t size, loff_t *position)
{
	struct generic_stub *stub = NULL;
	struct description *map;
	int err;

	if (READ_ONCE(capio_slicer.locked))
		return -EPERM;
	if (size < sizeof(*map) || size > MAX_SIZE)
		return -EINVAL;
	map = vmemdup_user(data, size);
	if (IS_ERR(map))
		return PTR_ERR(map);

	if (!is_valid(map, size)) {
		err = -EINVAL;
	} else if (!(stub = kzalloc(sizeof(*stub), GFP_KERNEL))) {
		err = -ENOMEM;
	} else {
		fill(stub, map);
		err = capio_pci_register(&stub->pci, THIS_MODULE, NULL);
	}
	if (!err)
		return size;
	kfree(stub);
	kvfree(map);
	return err;
}

const struct proc_ops capio_pci_bind_ops = { .proc_write = bind_write };
