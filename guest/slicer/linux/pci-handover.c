// SPDX-License-Identifier: GPL-2.0-only
/*
 * Passes a device from one owner to the next, with no knowledge of the device.
 *
 * A reset need not clear every register, and some models have no reset at all.
 * So before the first owner this learns a baseline: how each dword that a role
 * may write reads in a clean device, and a value to write that makes it so.
 */
#include <linux/delay.h>
#include <linux/sched/signal.h>

#include "pci.h"

/* For a device that ignores writes while it finishes its last owner's work. */
#define BUSY_TIMEOUT (10 * HZ)
#define ROUNDS	     4

struct dword {
	u32 bar, offset;
	u32 initial; /* what it first read as, and so what to write */
	u32 clean;   /* what it reads as after that write and a reset */
	bool varies; /* by itself, as a clock does */
};

struct capio_baseline {
	size_t count;
	struct dword dwords[];
};

#define for_each_dword(each, baseline)                \
	for (struct dword *each = (baseline)->dwords; \
	     each < (baseline)->dwords + (baseline)->count; each++)

static u32 get(const struct capio_pci *pci, const struct dword *dword)
{
	return readl(pci->bars[dword->bar] + dword->offset);
}

static void rewrite(const struct capio_pci *pci, const struct dword *dword)
{
	writel(dword->initial, pci->bars[dword->bar] + dword->offset);
}

/* Returns how many there are. @dwords may be NULL. */
static size_t list_writable(const struct capio_device *device,
			    struct dword *dwords)
{
	size_t count = 0;

	capio_for_each_slice(slice, device->manifest) {
		const struct capio_slice_info *info = &slice->info;
		const struct capio_region_spec *spec =
			device->regions[info->region].spec;
		u32 each = info->size / CAPIO_MMIO_WORD;

		if (spec->kind != CAPIO_REGION_MMIO ||
		    info->access != CAPIO_ACCESS_RW)
			continue;
		for (u32 i = 0; dwords && i < info->count * each; i++)
			dwords[count + i] = (struct dword){
				.bar = capio_pci_bar_of(spec),
				.offset = info->offset +
					  i / each * info->stride +
					  i % each * CAPIO_MMIO_WORD,
			};
		count += info->count * each;
	}
	return count;
}

/* Whether any dword now reads otherwise than it last did. */
static bool sample(struct capio_pci *pci, struct capio_baseline *baseline)
{
	bool changed = false;

	for_each_dword(dword, baseline) {
		u32 value = get(pci, dword);

		dword->varies = value != dword->clean;
		dword->clean = value;
		changed |= dword->varies;
	}
	return changed;
}

static int measure(struct capio_pci *pci, struct capio_baseline *baseline)
{
	int err = capio_pci_reset(pci);

	if (err)
		return err;
	for_each_dword(dword, baseline)
		dword->initial = dword->clean = get(pci, dword);
	/* A write may take effect a little later, so each round waits longer. */
	for (u32 round = 0; round < ROUNDS; round++) {
		/* Ones are how a command register reads. They are no command to give. */
		for_each_dword(dword, baseline)
			if (dword->initial != U32_MAX)
				rewrite(pci, dword);
		fsleep(USEC_PER_MSEC << 2 * round);
		err = capio_pci_reset(pci);
		if (err || (!sample(pci, baseline) && round))
			break;
	}
	return err;
}

static int learn(struct capio_pci *pci)
{
	size_t count = list_writable(&pci->device, NULL);
	struct capio_baseline *baseline;
	int err;

	baseline = capio_port_alloc(struct_size(baseline, dwords, count));
	if (!baseline)
		return -ENOMEM;
	baseline->count = list_writable(&pci->device, baseline->dwords);
	err = measure(pci, baseline);
	if (err)
		capio_port_free(baseline);
	else
		pci->baseline = baseline;
	return err;
}

/* Returns a dword that still shows something of the last owner, or NULL. */
static const struct dword *restore(struct capio_pci *pci)
{
	const struct dword *stuck = NULL;

	for_each_dword(dword, pci->baseline) {
		if (!dword->varies && get(pci, dword) == dword->clean)
			continue;
		rewrite(pci, dword);
		if (!dword->varies && get(pci, dword) != dword->clean)
			stuck = dword;
	}
	return stuck;
}

static int erase(struct capio_pci *pci, unsigned long timeout)
{
	unsigned long deadline = jiffies + timeout;
	const struct dword *stuck;
	int err = capio_pci_reset(pci);

	if (err)
		return err;
	for (u32 i = 0; i < CAPIO_MAX_REGIONS; i++)
		if (pci->memory[i].start)
			memset(pci->memory[i].start, 0, pci->memory[i].size);
	while ((stuck = restore(pci)) && time_before(jiffies, deadline) &&
	       !fatal_signal_pending(current))
		msleep(1);
	if (stuck && timeout)
		dev_err_ratelimited(
			&pci->dev->dev,
			"neither a reset nor a write clears bar%u+%#x of its last owner's value: the pack needs a stub that does\n",
			stuck->bar, stuck->offset);
	return stuck ? -EIO : 0;
}

bool capio_pci_is_writer(const struct capio_owner *owner)
{
	const struct capio_manifest *manifest = owner->device->manifest;

	capio_for_each_slice(slice, manifest)
		if (slice->role == owner->role &&
		    slice->info.access == CAPIO_ACCESS_RW)
			return true;
	return manifest->mapping == CAPIO_MAPPING_PAGES;
}

/* An owner is not in the device's list while it is claimed or released. */
static bool has_writer(const struct capio_device *device)
{
	for (u32 role = 0; role < CAPIO_MAX_ROLES; role++)
		if (device->owners[role] &&
		    capio_pci_is_writer(device->owners[role]))
			return true;
	return false;
}

static int clean(struct capio_pci *pci, unsigned long timeout)
{
	int err = 0;

	if (!pci->used)
		return 0;
	if (has_writer(&pci->device))
		return -EBUSY;
	pci_clear_master(pci->dev);
	if (capio_defends(CAPIO_DEFENCE_SCRUB))
		err = erase(pci, timeout);
	pci->used = err;
	return err;
}

static void hide_first(struct capio_pci *pci, u32 count)
{
	for (u32 i = 0; i < count; i++)
		if (pci->memory[i].start)
			capio_pci_hide(pci, i);
}

int capio_pci_claim(struct capio_owner *owner)
{
	struct capio_pci *pci = to_capio_pci(owner->device);
	int err = pci->baseline ? clean(pci, BUSY_TIMEOUT) : learn(pci);

	if (err || !capio_pci_is_writer(owner) || has_writer(&pci->device))
		return err;
	for (u32 i = 0; !err && i < CAPIO_MAX_REGIONS; i++) {
		err = pci->memory[i].start ? capio_pci_expose(pci, i) : 0;
		if (err)
			hide_first(pci, i);
	}
	return err;
}
EXPORT_SYMBOL_GPL(capio_pci_claim);

void capio_pci_release(struct capio_owner *owner)
{
	struct capio_pci *pci = to_capio_pci(owner->device);

	if (!capio_pci_is_writer(owner))
		return;
	pci->used = true;
	/* What is left undone here, the next claim does. */
	if (capio_defends(CAPIO_DEFENCE_QUIET))
		clean(pci, 0);
	if (!has_writer(&pci->device))
		hide_first(pci, CAPIO_MAX_REGIONS);
}
EXPORT_SYMBOL_GPL(capio_pci_release);
