// SPDX-License-Identifier: BSD-2-Clause
/* What the rest of the slicer relies on, checked without validate.c's help. */
#include "parser.h"

#include <stdlib.h>

struct span {
	uint64_t start, end; /* with the region in the upper half */
	const struct capio_manifest_slice *slice;
};

/* Registers are taken a dword at a time. Of those a BAR has 32,768. */
static struct span spans[1 << 22];
static size_t span_count;

static void check_name(const char name[CAPIO_NAME_SIZE])
{
	size_t length = strnlen(name, CAPIO_NAME_SIZE);

	CHECK(length > 0 && length < CAPIO_NAME_SIZE);
	for (size_t i = 0; i < length; i++)
		CHECK(name[i] > ' ' && name[i] <= '~');
}

static void add_span(const struct capio_manifest_slice *slice, uint64_t start,
		     uint64_t size)
{
	start += (uint64_t)slice->info.region << 32;
	CHECK(span_count < LENGTH(spans));
	spans[span_count++] = (struct span){ start, start + size, slice };
}

static void add_register(const struct capio_manifest_slice *slice,
			 const struct capio_region_spec *spec, uint64_t offset)
{
	uint64_t target = offset;

	for (uint32_t i = 0; i < spec->alias_count; i++) {
		const struct capio_alias *alias = &spec->aliases[i];

		if (offset >= alias->offset &&
		    offset < alias->offset + alias->size)
			target = offset - alias->offset + alias->target;
	}
	add_span(slice, target, 4);
}

static void check_slice(const struct capio_manifest *manifest,
			const struct capio_manifest_slice *slice)
{
	const struct capio_slice_info *info = &slice->info;
	const struct capio_region_spec *spec;
	uint64_t alignment = 1;

	check_name(info->name);
	CHECK(slice->role < manifest->role_count);
	CHECK(info->region < manifest->region_count);
	CHECK(info->access <= CAPIO_ACCESS_RW);
	CHECK(info->size && info->count && info->count <= CAPIO_MAX_SLICES);

	spec = &fake_stub.regions[info->region];
	CHECK(slice->handler <= CAPIO_ACCESS_RW);
	if (slice->handler != CAPIO_ACCESS_KERNEL)
		CHECK(info->access == CAPIO_ACCESS_KERNEL &&
		      spec->kind == CAPIO_REGION_MMIO);
	if (info->size >= 1 << 14)
		alignment = 1 << (20 - __builtin_clz(info->size));
	else if (spec->kind == CAPIO_REGION_MMIO)
		alignment = 4;

	for (uint64_t i = 0; i < info->count; i++) {
		uint64_t start = info->offset + i * info->stride;
		uint64_t end = start + info->size;

		CHECK(end <= manifest->regions[info->region].size);
		CHECK(start % alignment == 0 && end % alignment == 0);
		if (spec->kind == CAPIO_REGION_DMA)
			add_span(slice, start, info->size);
		else
			for (uint64_t at = start; at < end; at += 4)
				add_register(slice, spec, at);
	}
}

static int by_start(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static bool may_share(const struct capio_manifest_slice *a,
		      const struct capio_manifest_slice *b)
{
	return a->role != b->role && a->info.access == CAPIO_ACCESS_RO &&
	       b->info.access == CAPIO_ACCESS_RO;
}

static void check_region(const struct capio_manifest *manifest, uint32_t index)
{
	const struct capio_manifest_region *region = &manifest->regions[index];
	const struct capio_region_spec *spec = &fake_stub.regions[index];

	CHECK(!strcmp(region->name, spec->name));
	CHECK(region->size &&
	      region->size % (spec->entry_size * spec->entries_multiple_of) ==
		      0);
	CHECK((uint64_t)region->size + region->padding <= CAPIO_MAX_DMA_SIZE);
	if (spec->kind == CAPIO_REGION_MMIO)
		CHECK(region->size == spec->entry_size && !region->padding);

	/* The stub points each descriptor at the buffer of the same number. */
	for (uint32_t i = 0; i < manifest->region_count; i++)
		if (spec->entries_at_least &&
		    !strcmp(fake_stub.regions[i].name, spec->entries_at_least))
			CHECK(region->size / spec->entry_size >=
			      manifest->regions[i].size /
				      fake_stub.regions[i].entry_size);
}

void check_invariants(const struct capio_manifest *manifest)
{
	CHECK(manifest->mapping <= CAPIO_MAPPING_PAGES);
	CHECK_EQUAL(manifest->region_count, fake_stub.region_count);
	for (uint32_t i = 0; i < manifest->region_count; i++)
		check_region(manifest, i);

	CHECK(manifest->role_count <= CAPIO_MAX_ROLES);
	for (uint32_t i = 0; i < manifest->role_count; i++) {
		check_name(manifest->roles[i]);
		for (uint32_t j = 0; j < i; j++)
			CHECK(strcasecmp(manifest->roles[i],
					 manifest->roles[j]));
	}

	capio_for_each_slice(one, manifest)
		capio_for_each_slice(other, manifest)
			CHECK(!manifest->iommu || one->role == other->role ||
			      one->info.access != CAPIO_ACCESS_RW ||
			      other->info.access != CAPIO_ACCESS_RW);

	span_count = 0;
	capio_for_each_slice(slice, manifest) {
		check_slice(manifest, slice);
		for (const struct capio_manifest_slice *other =
			     manifest->slices;
		     other < slice; other++)
			CHECK(other->role != slice->role ||
			      strcasecmp(other->info.name, slice->info.name));
	}
	qsort(spans, span_count, sizeof(*spans), by_start);
	for (size_t i = 0; i < span_count; i++)
		for (size_t j = i + 1;
		     j < span_count && spans[j].start < spans[i].end; j++)
			CHECK(may_share(spans[i].slice, spans[j].slice));
}

struct slices {
	capio_cap_t caps[CAPIO_MAX_SLICES];
	size_t count;
};

static int collect(void *context, const capio_cap_t *slice)
{
	struct slices *slices = context;

	CHECK(slices->count < LENGTH(slices->caps));
	slices->caps[slices->count++] = *slice;
	return 0;
}

static void check_grant(struct capio_owner *owner, uint32_t region)
{
	static struct slices got;
	const capio_cap_t *cap = got.caps;
	capio_cap_t handle;
	int err;

	got.count = 0;
	err = capio_map(owner, region, collect, &got, &handle);
	CHECK_EQUAL(err, got.count ? 0 : -EACCES);
	capio_for_each_slice(slice, owner->device->manifest) {
		const struct capio_slice_info *info = &slice->info;

		if (slice->role != owner->role || info->region != region ||
		    info->access == CAPIO_ACCESS_KERNEL)
			continue;
		for (uint64_t i = 0; i < info->count; i++, cap++) {
			CHECK(cap < got.caps + got.count);
			CHECK_EQUAL(cap->base - owner->grants[region].address,
				    info->offset + i * info->stride);
			CHECK_EQUAL(cap->length, info->size);
			CHECK_EQUAL(cap->writable,
				    info->access == CAPIO_ACCESS_RW);
		}
	}
	CHECK(cap == got.caps + got.count);
}

void check_mappable(struct capio_device *device)
{
	const struct capio_manifest *manifest = device->manifest;
	struct capio_process process;
	capio_cap_t token;

	for (uint32_t role = 0; role < manifest->role_count; role++) {
		CHECK_EQUAL(capio_attach(device->slicer, &process,
					 manifest->device,
					 manifest->roles[role], &token),
			    0);
		for (uint32_t i = 0; i < manifest->region_count; i++)
			check_grant(device->owners[role], i);
	}
}
