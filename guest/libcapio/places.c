// SPDX-License-Identifier: BSD-2-Clause
/* Finds a register among a role's slices by its place, whatever they are called. */
#include "places.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A slice that is made of parts of the manifest's. */
struct capio_view {
	struct capio_slice slice;
	const struct morello_cap *origin; /* one of those, and its base */
	uint64_t origin_base;
	struct capio_view *next;
};

/* Where a place is within one of the role's capabilities. */
struct part {
	const struct morello_cap *cap;
	uint32_t offset, distance, access;
};

/* Notes in @parts each entry of which @slice has the bytes at @offset. */
static void find_parts(const struct capio_slice *slice,
		       const struct capio_place *place, uint32_t offset,
		       struct part *parts)
{
	const struct capio_slice_info *info = &slice->info;

	for (uint32_t n = 0; n < info->count; n++) {
		uint64_t start = info->offset + (uint64_t)n * info->stride;
		uint64_t at = start - start % place->entry_size + offset;

		for (; at + place->size <= start + info->size;
		     at += place->entry_size)
			if (at >= start)
				parts[at / place->entry_size] =
					(struct part){ &slice->caps[n], at,
						       at - start,
						       info->access };
	}
}

/* A slice is cut anew each time that its region is mapped. */
static const struct capio_slice *known_view(const struct capio *capio,
					    const struct capio_place *place)
{
	for (const struct capio_view *v = capio->views; v; v = v->next)
		if (!strcmp(v->slice.info.name, place->name) &&
		    morello_base(v->origin) == v->origin_base)
			return &v->slice;
	return NULL;
}

static const struct capio_slice *new_view(struct capio *capio,
					  const struct capio_place *place,
					  const struct part *parts,
					  uint32_t count)
{
	struct capio_view *view = malloc(sizeof(*view));
	struct morello_cap *caps = capio_alloc_slots(count * sizeof(*caps));

	if (!view || !caps) {
		free(view);
		free(caps);
		capio_fail(ENOMEM, "%s: %m", capio->device);
		return NULL;
	}
	*view = (struct capio_view){
		.slice.info = { .region = place->region,
				.offset = parts->offset,
				.size = place->size,
				.count = count,
				.stride = count > 1 ? place->entry_size : 0,
				.access = CAPIO_ACCESS_RW },
		.slice.caps = caps,
		.slice.region = &capio->regions[place->region],
		.origin = parts->cap,
		.origin_base = morello_base(parts->cap),
		.next = capio->views,
	};
	snprintf(view->slice.info.name, CAPIO_NAME_SIZE, "%s", place->name);
	for (uint32_t n = 0; n < count; n++) {
		morello_derive(&caps[n], parts[n].cap,
			       morello_base(parts[n].cap) + parts[n].distance,
			       place->size, MORELLO_PERM_ALL);
		if (parts[n].access < view->slice.info.access)
			view->slice.info.access = parts[n].access;
	}
	capio->views = view;
	return &view->slice;
}

static bool is_exactly(const struct capio_slice_info *info,
		       const struct capio_place *place)
{
	return info->region == place->region && info->size == place->size &&
	       info->offset % place->entry_size == place->offset &&
	       (info->count == 1 || info->stride == place->entry_size);
}

const struct capio_slice *capio_find(struct capio *capio,
				     const struct capio_place *place)
{
	const struct capio_region *region = &capio->regions[place->region];
	const struct capio_slice *found = capio_slice(capio, place->name);
	uint32_t entries = region->info.size / place->entry_size;
	uint32_t first = 0, count = 0;
	struct part *parts;

	if (!region->mapped || (found && is_exactly(&found->info, place) &&
				found->info.count == entries))
		return found;
	if (known_view(capio, place))
		return known_view(capio, place);

	parts = calloc(entries, sizeof(*parts));
	if (!parts) {
		capio_fail(ENOMEM, "%s: %m", capio->device);
		return NULL;
	}
	for (size_t i = 0; i < capio->slice_count; i++) {
		const struct capio_slice *slice = &capio->slices[i];

		if (slice->info.region != place->region)
			continue;
		find_parts(slice, place, place->offset, parts);
		if (place->alias != place->offset)
			find_parts(slice, place, place->alias, parts);
	}
	while (first < entries && !parts[first].cap)
		first++;
	while (first + count < entries && parts[first + count].cap)
		count++;
	if (count)
		found = new_view(capio, place, parts + first, count);
	free(parts);
	return found;
}

const struct capio_slice *capio_require(struct capio *capio,
					const struct capio_place *place,
					enum capio_access access, size_t count)
{
	struct capio_place field = *place;
	const struct capio_slice_info *info;
	const struct capio_slice *slice;

	field.offset %= field.entry_size;
	field.alias %= field.entry_size;
	slice = capio_find(capio, &field);
	if (!slice)
		return NULL;
	info = &slice->info;
	if (info->access < access)
		capio_fail(EACCES, "%s: slice %s must be writable",
			   capio->device, place->name);
	else if (info->region != place->region || info->size < place->size ||
		 (info->offset != place->offset &&
		  info->offset != place->alias))
		capio_fail(
			EINVAL, "%s: slice %s must cover %u bytes at %s+0x%x",
			capio->device, place->name, place->size,
			capio->regions[place->region].info.name, place->offset);
	else if (count > 1 &&
		 (info->count < count || info->stride != place->entry_size))
		capio_fail(EINVAL, "%s: slice %s needs count %zu and stride %u",
			   capio->device, place->name, count,
			   place->entry_size);
	else
		return slice;
	return NULL;
}

void capio_forget_views(struct capio *capio)
{
	for (struct capio_view *view; (view = capio->views); free(view)) {
		capio->views = view->next;
		free(view->slice.caps);
	}
}
