// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Turns a role's part of the manifest into windows and capabilities. */
#include "slicer.h"

bool capio_is_granted(const struct capio_owner *owner,
		      const struct capio_manifest_slice *slice)
{
	return slice->role == owner->role &&
	       slice->info.access != CAPIO_ACCESS_KERNEL;
}

static bool is_granted_in(const struct capio_owner *owner, uint32_t region,
			  const struct capio_manifest_slice *slice)
{
	return slice->info.region == region && capio_is_granted(owner, slice);
}

uint32_t capio_slice_count(const struct capio_owner *owner, uint32_t region)
{
	uint32_t count = 0;

	capio_for_each_slice(slice, owner->device->manifest)
		if (is_granted_in(owner, region, slice))
			count += slice->info.count;
	return count;
}

static bool touches(const struct capio_slice_info *slice,
		    const struct capio_region_spec *spec, uint32_t offset,
		    uint32_t size)
{
	for (uint32_t i = 0; i < slice->count; i++) {
		uint32_t start = slice->offset + i * slice->stride;

		for (uint32_t at = start; at < start + slice->size; at++)
			if (capio_resolve_alias(spec, at) - offset < size)
				return true;
	}
	return false;
}

bool capio_may_write(const struct capio_owner *owner, uint32_t region,
		     uint32_t offset, uint32_t size)
{
	const struct capio_device *device = owner->device;

	capio_for_each_slice(slice, device->manifest)
		if (is_granted_in(owner, region, slice) &&
		    slice->info.access == CAPIO_ACCESS_RW &&
		    touches(&slice->info, device->regions[region].spec, offset,
			    size))
			return true;
	return false;
}

static int cut_slices(const struct capio_owner *owner, uint32_t region,
		      capio_slice_sink *sink, void *context)
{
	const struct capio_window *window = owner->grants[region].window;

	capio_for_each_slice(slice, owner->device->manifest) {
		const struct capio_slice_info *info = &slice->info;

		if (!is_granted_in(owner, region, slice))
			continue;
		for (uint32_t i = 0; i < info->count; i++) {
			capio_cap_t cap;
			int err;

			err = capio_port_slice(&cap, window,
					       info->offset + i * info->stride,
					       info->size, info->access);
			if (!err)
				err = sink(context, &cap);
			if (err)
				return err;
		}
	}
	return 0;
}

static void close_grant(struct capio_grant *grant)
{
	capio_port_window_close(grant->window);
	*grant = (struct capio_grant){ 0 };
}

int capio_map(struct capio_owner *owner, uint32_t region,
	      capio_slice_sink *sink, void *context, capio_cap_t *handle)
{
	struct capio_device *device = owner->device;
	enum capio_mapping mapping = device->manifest->mapping;
	struct capio_grant *grant;
	bool writable;
	int err;

	if (!capio_slice_count(owner, region))
		return -EACCES;
	grant = &owner->grants[region];
	if (grant->window)
		return -EEXIST;

	writable =
		mapping == CAPIO_MAPPING_PAGES ||
		capio_may_write(owner, region, 0, device->regions[region].size);
	err = capio_port_window_open(&device->regions[region], mapping,
				     writable, &grant->window, &grant->address);
	if (err)
		return err;
	err = cut_slices(owner, region, sink, context);
	if (err) {
		close_grant(grant);
		return err;
	}
	grant->serial = ++device->slicer->last_serial;
	capio_port_seal(handle, CAPIO_SEAL_HANDLE, grant->serial);
	return 0;
}

static bool leave_mapped(struct capio_owner *owner, uint32_t region)
{
	struct capio_leftover *leftover = capio_port_alloc(sizeof(*leftover));

	if (!leftover)
		return false;
	*leftover = (struct capio_leftover){
		.next = owner->device->leftovers,
		.grant = owner->grants[region],
		.role = owner->role,
		.region = region,
	};
	owner->device->leftovers = leftover;
	owner->grants[region] = (struct capio_grant){ 0 };
	return true;
}

void capio_revoke(struct capio_owner *owner, uint32_t region)
{
	if (!owner->grants[region].window)
		return;
	capio_revoke_derived(&owner->grants[region]);
	if (capio_defends(CAPIO_DEFENCE_REVOCATION) ||
	    !leave_mapped(owner, region))
		close_grant(&owner->grants[region]);
}

void capio_close_leftovers(struct capio_device *device)
{
	struct capio_leftover *leftover;

	capio_revoke_orphans(device);
	while ((leftover = device->leftovers)) {
		device->leftovers = leftover->next;
		close_grant(&leftover->grant);
		capio_port_free(leftover);
	}
}

int capio_unmap(struct capio_owner *owner, const capio_cap_t *handle)
{
	uint64_t serial;

	if (!capio_unseal(handle, CAPIO_SEAL_HANDLE, &serial))
		return -EINVAL;
	for (uint32_t region = 0; region < CAPIO_MAX_REGIONS; region++) {
		struct capio_grant *grant = &owner->grants[region];

		if (grant->window && grant->serial == serial) {
			capio_revoke(owner, region);
			return 0;
		}
	}
	return -EINVAL;
}

static int check_buffer(const struct capio_cap_view *view, uint32_t size,
			enum capio_access access)
{
	if (!view->usable)
		return -EFAULT;
	if (!view->can_load || (access == CAPIO_ACCESS_RW && !view->can_store))
		return -EACCES;
	if (!capio_covers(view->base, view->length, view->address, size))
		return -EMSGSIZE;
	return 0;
}

static bool holds_buffer(const struct capio_region *region,
			 const struct capio_grant *grant, uint64_t address,
			 uint32_t size)
{
	return grant->window && region->spec->kind == CAPIO_REGION_DMA &&
	       capio_covers(grant->address, region->size, address, size);
}

static const struct capio_grant *find_buffer(const struct capio_owner *owner,
					     uint64_t address, uint32_t size,
					     uint32_t *region)
{
	const struct capio_device *device = owner->device;

	for (*region = 0; *region < CAPIO_MAX_REGIONS; ++*region)
		if (holds_buffer(&device->regions[*region],
				 &owner->grants[*region], address, size))
			return &owner->grants[*region];

	for (const struct capio_leftover *leftover = device->leftovers;
	     leftover; leftover = leftover->next) {
		*region = leftover->region;
		if (leftover->role == owner->role &&
		    holds_buffer(&device->regions[*region], &leftover->grant,
				 address, size))
			return &leftover->grant;
	}
	return NULL;
}

static const struct capio_grant *find_anyones_buffer(
	const struct capio_device *device, uint64_t address, uint32_t *region)
{
	const struct capio_grant *grant = NULL;

	for (uint32_t role = 0; !grant && role < CAPIO_MAX_ROLES; role++)
		if (device->owners[role])
			grant = find_buffer(device->owners[role], address, 1,
					    region);
	return grant;
}

int capio_locate_buffer(const struct capio_owner *owner,
			const capio_cap_t *buffer, uint32_t size,
			enum capio_access access, uint32_t *region,
			uint32_t *offset)
{
	const struct capio_grant *grant;
	struct capio_cap_view view;

	if (!buffer)
		return -EFAULT;
	capio_port_inspect(buffer, &view);
	if (capio_defends(CAPIO_DEFENCE_BUFFER)) {
		int err = check_buffer(&view, size, access);

		if (err)
			return err;
	} else {
		size = 1;
	}
	grant = find_buffer(owner, view.address, size, region);
	if (!grant && !capio_defends(CAPIO_DEFENCE_BUFFER))
		grant = find_anyones_buffer(owner->device, view.address,
					    region);
	if (!grant)
		return -EFAULT;
	*offset = (uint32_t)(view.address - grant->address);
	return 0;
}
