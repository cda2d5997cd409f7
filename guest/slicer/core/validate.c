// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The kernel does not trust the tool that compiled a manifest, so it applies
 * the rules of host-harness/capio/manifest/rules.py again.
 */
#include <capio/interrupt-types.h>

#include "manifest.h"

/*
 * Morello keeps 14 bits of a length exactly. For a longer one it stores an
 * exponent in place of the low three bits of both bounds.
 */
uint32_t capio_bounds_alignment(uint32_t size)
{
	uint32_t alignment = 8;

	if (size < 1u << 14)
		return 1;
	for (size >>= 15; size; size >>= 1)
		alignment <<= 1;
	return alignment;
}

uint32_t capio_resolve_alias(const struct capio_region_spec *spec,
			     uint32_t offset)
{
	for (uint32_t i = 0; i < spec->alias_count; i++) {
		const struct capio_alias *alias = &spec->aliases[i];

		if (offset - alias->offset < alias->size)
			return alias->target + (offset - alias->offset);
	}
	return offset;
}

static int check_region(const struct capio_manifest_region *region,
			const struct capio_region_spec *spec,
			struct capio_error *error)
{
	uint32_t entries = region->size / spec->entry_size;

	if (strcmp(region->name, spec->name))
		return capio_refuse(error, "region %s: the device has %s there",
				    region->name, spec->name);
	if (spec->kind == CAPIO_REGION_MMIO &&
	    (region->size != spec->entry_size || region->padding))
		return capio_refuse(
			error,
			"region %s: the device fixes its size and padding",
			region->name);
	if (!entries || region->size % spec->entry_size)
		return capio_refuse(
			error, "region %s: it needs whole entries of %u bytes",
			region->name, spec->entry_size);
	if (entries % spec->entries_multiple_of)
		return capio_refuse(
			error,
			"region %s: the number of entries must be a multiple of %u; %u is not",
			region->name, spec->entries_multiple_of, entries);
	if (spec->kind == CAPIO_REGION_DMA &&
	    (uint64_t)region->size + region->padding > CAPIO_MAX_DMA_SIZE)
		return capio_refuse(
			error,
			"region %s: with its padding it is past the limit of %u bytes",
			region->name, CAPIO_MAX_DMA_SIZE);
	return 0;
}

static int check_enough_entries(const struct capio_manifest *manifest,
				const struct capio_region_spec *specs,
				uint32_t region, struct capio_error *error)
{
	const struct capio_region_spec *spec = &specs[region];
	uint32_t entries = manifest->regions[region].size / spec->entry_size;

	if (!spec->entries_at_least)
		return 0;
	for (uint32_t i = 0; i < manifest->region_count; i++)
		if (!strcmp(specs[i].name, spec->entries_at_least) &&
		    entries < manifest->regions[i].size / specs[i].entry_size)
			return capio_refuse(
				error,
				"region %s: it needs an entry for each of %s",
				spec->name, specs[i].name);
	return 0;
}

static int check_slice(const struct capio_slice_info *slice,
		       const struct capio_manifest_region *region,
		       enum capio_region_kind kind, struct capio_error *error)
{
	uint32_t shape = slice->offset | slice->size | slice->stride;

	if (!slice->size || !slice->count)
		return capio_refuse(error, "slice %s: size or count is zero",
				    slice->name);
	if (slice->count > 1 && slice->stride < slice->size)
		return capio_refuse(error, "slice %s: its repetitions overlap",
				    slice->name);
	if ((uint64_t)(slice->count - 1) * slice->stride + slice->offset +
		    slice->size >
	    region->size)
		return capio_refuse(error, "slice %s: outside region %s",
				    slice->name, region->name);
	if (kind == CAPIO_REGION_MMIO && shape % CAPIO_MMIO_WORD)
		return capio_refuse(error, "slice %s: not whole aligned dwords",
				    slice->name);
	if (shape % capio_bounds_alignment(slice->size))
		return capio_refuse(error,
				    "slice %s: not exactly representable",
				    slice->name);
	return 0;
}

static int check_slices(const struct capio_manifest *manifest,
			const struct capio_region_spec *specs,
			struct capio_error *error)
{
	uint64_t total = 0;

	capio_for_each_slice(slice, manifest) {
		const struct capio_slice_info *info = &slice->info;
		int err;

		total += info->count;
		if (total > CAPIO_MAX_SLICES)
			return capio_refuse(
				error, "slice %s: past the limit of %u slices",
				info->name, CAPIO_MAX_SLICES);
		err = check_slice(info, &manifest->regions[info->region],
				  specs[info->region].kind, error);
		if (err)
			return err;
	}
	return 0;
}

/*
 * The overlap check keeps a mark for each byte of a region: free, exclusive,
 * or the last role that reads it. Only read-only slices of different roles may
 * share a byte, and roles are taken in turn, so the last one is enough.
 */
#define MARK_FREE	  0
#define MARK_READER(role) ((role) + 1)
#define MARK_EXCLUSIVE	  0xff

static bool mark_byte(uint8_t *seen, uint8_t mark)
{
	bool may_share = *seen != MARK_EXCLUSIVE && mark != MARK_EXCLUSIVE &&
			 *seen != mark;

	if (*seen != MARK_FREE && !may_share)
		return false;
	*seen = mark;
	return true;
}

static int mark_slice(uint8_t *marks, const struct capio_manifest_slice *slice,
		      const struct capio_region_spec *spec,
		      struct capio_error *error)
{
	const struct capio_slice_info *info = &slice->info;
	uint8_t mark = info->access == CAPIO_ACCESS_RO ?
			       MARK_READER(slice->role) :
			       MARK_EXCLUSIVE;

	for (uint32_t i = 0; i < info->count; i++) {
		uint32_t start = info->offset + i * info->stride;

		for (uint32_t at = start; at < start + info->size; at++) {
			uint32_t byte = capio_resolve_alias(spec, at);

			if (!mark_byte(&marks[byte], mark))
				return capio_refuse(
					error,
					"slice %s: it overlaps another at %s+0x%x",
					info->name, spec->name, byte);
		}
	}
	return 0;
}

static int check_overlaps(const struct capio_manifest *manifest,
			  const struct capio_region_spec *specs,
			  uint32_t region, struct capio_error *error)
{
	uint8_t *marks = capio_port_alloc(manifest->regions[region].size);
	int err = 0;

	if (!marks)
		return -ENOMEM;
	for (uint32_t role = 0; role < manifest->role_count; role++)
		capio_for_each_slice(slice, manifest)
			if (!err && slice->role == role &&
			    slice->info.region == region)
				err = mark_slice(marks, slice, &specs[region],
						 error);
	capio_port_free(marks);
	return err;
}

static uint32_t hash_name(const struct capio_manifest_slice *slice)
{
	uint32_t hash = slice->role;

	/* FNV-1a, blind to the bit that tells letter cases apart. */
	for (const char *c = slice->info.name; *c; c++)
		hash = (hash ^ (*c | 0x20)) * 16777619;
	return hash;
}

static int check_slice_names(const struct capio_manifest *manifest,
			     struct capio_error *error)
{
	uint32_t room = 2 * manifest->slice_count + 1;
	const struct capio_manifest_slice **seen;
	int err = 0;

	seen = capio_port_alloc(room * sizeof(*seen));
	if (!seen)
		return -ENOMEM;
	capio_for_each_slice(slice, manifest) {
		uint32_t at = hash_name(slice) % room;

		for (; seen[at]; at = (at + 1) % room)
			if (seen[at]->role == slice->role &&
			    !strcasecmp(seen[at]->info.name, slice->info.name))
				break;
		if (seen[at]) {
			err = capio_refuse(error, "slice %s: duplicate name",
					   slice->info.name);
			break;
		}
		seen[at] = slice;
	}
	capio_port_free(seen);
	return err;
}

static int check_role_names(const struct capio_manifest *manifest,
			    struct capio_error *error)
{
	for (uint32_t i = 0; i < manifest->role_count; i++)
		for (uint32_t j = 0; j < i; j++)
			if (!strcasecmp(manifest->roles[i], manifest->roles[j]))
				return capio_refuse(error,
						    "role %s: duplicate name",
						    manifest->roles[i]);
	return 0;
}

/* Being a kernel slice is what keeps every process off a handler's. */
static int check_handlers(const struct capio_manifest *manifest,
			  const struct capio_region_spec *specs,
			  struct capio_error *error)
{
	uint32_t total = 0;

	capio_for_each_slice(slice, manifest) {
		const struct capio_slice_info *info = &slice->info;

		if (slice->handler == CAPIO_ACCESS_KERNEL)
			continue;
		if (info->access != CAPIO_ACCESS_KERNEL || info->count != 1 ||
		    specs[info->region].kind != CAPIO_REGION_MMIO ||
		    ++total > CAPIO_HANDLER_SLICES)
			return capio_refuse(
				error,
				"slice %s: handlers get only single kernel slices of a BAR, and at most %u",
				info->name, CAPIO_HANDLER_SLICES);
	}
	return 0;
}

/* An IOMMU tells devices apart, but not the queues of one device. */
static int check_one_writer(const struct capio_manifest *manifest,
			    struct capio_error *error)
{
	const struct capio_manifest_slice *first = NULL;

	capio_for_each_slice(slice, manifest) {
		if (slice->info.access != CAPIO_ACCESS_RW)
			continue;
		if (!first)
			first = slice;
		if (slice->role != first->role)
			return capio_refuse(
				error,
				"roles %s and %s could reach each other by DMA, since the IOMMU gives the device one address space",
				manifest->roles[first->role],
				manifest->roles[slice->role]);
	}
	return 0;
}

int capio_manifest_validate(const struct capio_manifest *manifest,
			    const struct capio_region_spec *specs,
			    uint32_t spec_count, struct capio_error *error)
{
	int err = 0;

	if (manifest->region_count != spec_count)
		return capio_refuse(error, "%u regions, but the device has %u",
				    manifest->region_count, spec_count);

	/* Each check relies on those before it. */
	for (uint32_t i = 0; !err && i < spec_count; i++)
		err = check_region(&manifest->regions[i], &specs[i], error);
	for (uint32_t i = 0; !err && i < spec_count; i++)
		err = check_enough_entries(manifest, specs, i, error);
	if (!err)
		err = check_slices(manifest, specs, error);
	for (uint32_t i = 0; !err && i < spec_count; i++)
		err = check_overlaps(manifest, specs, i, error);
	if (!err)
		err = check_slice_names(manifest, error);
	if (!err)
		err = check_role_names(manifest, error);
	if (!err)
		err = check_handlers(manifest, specs, error);
	if (!err && manifest->iommu)
		err = check_one_writer(manifest, error);
	return err;
}
