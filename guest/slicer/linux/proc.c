// SPDX-License-Identifier: GPL-2.0-only
/*
 * /proc/capio: where regions, windows and grants are, so that traces can name
 * them, and which defences are on.
 */
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "binding.h"
#include "ledger.h"
#include "buffers.h"
#include "pci.h"

static int show_regions(struct seq_file *file, void *unused)
{
	guard(mutex)(&capio_mutex);
	capio_for_each_device(device, &capio_slicer) {
		if (!device->manifest)
			continue;
		for (u32 i = 0; i < device->stub->region_count; i++) {
			const struct capio_region *region = &device->regions[i];
			bool mmio = region->spec->kind == CAPIO_REGION_MMIO;

			seq_printf(file, "%s %s %s 0x%llx 0x%x 0x%x\n",
				   device->stub->name, region->spec->name,
				   mmio ? "mmio" : "dma", region->physical,
				   region->size, region->padding);
		}
	}
	return 0;
}

static void show_grants(struct seq_file *file, const struct capio_owner *owner)
{
	const struct capio_device *device = owner->device;

	for (u32 i = 0; i < device->stub->region_count; i++)
		if (owner->grants[i].window)
			seq_printf(file, "%s %s %s %d 0x%llx 0x%x\n",
				   device->stub->name,
				   device->regions[i].spec->name,
				   device->manifest->roles[owner->role],
				   capio_process_pid(owner->process),
				   owner->grants[i].address,
				   device->regions[i].size);
}

static int show_windows(struct seq_file *file, void *unused)
{
	guard(mutex)(&capio_mutex);
	capio_for_each_device(device, &capio_slicer)
		for (u32 role = 0; role < CAPIO_MAX_ROLES; role++)
			if (device->owners[role])
				show_grants(file, device->owners[role]);
	return 0;
}

static void show_subgrant(struct seq_file *file,
			  const struct capio_subgrant *grant)
{
	const struct capio_origin *origin = &grant->origin;
	const struct capio_device *device = origin->device;
	const struct capio_scope *scope = &grant->scope;

	seq_printf(file, "%llu %llu %s %s %s %d 0x%x 0x%x %s 0x%llx 0x%llx\n",
		   grant->serial, grant->made_from,
		   device ? device->stub->name : "-",
		   origin->region->spec->name,
		   device ? device->manifest->roles[origin->role] : "-",
		   capio_process_pid(grant->holder->process), scope->offset,
		   scope->size, scope->access == CAPIO_ACCESS_RW ? "rw" : "ro",
		   grant->address, origin->region->physical + scope->offset);
}

static void show_held(struct seq_file *file, bool of_devices)
{
	capio_for_each_linked(holder, capio_ledger.holders, capio_holder,
			      in_ledger)
		capio_for_each_linked(grant, holder->grants, capio_subgrant,
				      in_holder)
			if (grant->window &&
			    !!grant->origin.device == of_devices)
				show_subgrant(file, grant);
}

/* Those of devices come first, for a reader that takes only the beginning. */
static int show_subgrants(struct seq_file *file, void *unused)
{
	guard(mutex)(&capio_mutex);
	show_held(file, true);
	show_held(file, false);
	return 0;
}

static int show_defences(struct seq_file *file, void *unused)
{
	for (int defence = 0; defence < CAPIO_DEFENCE_COUNT; defence++)
		seq_printf(file, "%s %s\n", capio_defence_name(defence),
			   capio_defends(defence) ? "on" : "OFF");
	return 0;
}

int __init capio_proc_init(void)
{
	struct proc_dir_entry *folder = proc_mkdir("capio", NULL);

	if (folder && !capio_dma_pages_init() &&
	    proc_create("bind", 0200, folder, &capio_pci_bind_ops) &&
	    proc_create_single("buffers", 0400, folder, capio_buffers_show) &&
	    proc_create_single("closed", 0400, folder, capio_closed_show) &&
	    proc_create_single("defences", 0444, folder, show_defences) &&
	    proc_create_single("dma", 0400, folder, capio_dma_pages_show) &&
	    proc_create_single("grants", 0400, folder, show_subgrants) &&
	    proc_create_single("regions", 0400, folder, show_regions) &&
	    proc_create_single("windows", 0400, folder, show_windows))
		return 0;
	proc_remove(folder);
	capio_dma_pages_free();
	return -ENOMEM;
}
