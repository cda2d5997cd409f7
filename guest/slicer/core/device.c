// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The devices that stubs have announced, and the manifest of each. */
#include "slicer.h"

struct capio_device *capio_device_find(const struct capio_slicer *slicer,
				       const char *name)
{
	capio_for_each_device(device, slicer)
		if (!strcasecmp(device->stub->name, name))
			return device;
	return NULL;
}

int capio_device_add(struct capio_slicer *slicer, struct capio_device *device)
{
	struct capio_device **end = &slicer->devices;

	if (slicer->locked)
		return -EPERM;
	if (capio_device_find(slicer, device->stub->name))
		return -EEXIST;
	device->slicer = slicer;
	while (*end)
		end = &(*end)->next;
	device->next = NULL;
	*end = device;
	return 0;
}

static void drop_manifest(struct capio_device *device)
{
	if (!device->manifest)
		return;
	capio_close_leftovers(device);
	device->stub->unprepare(device);
	capio_port_free(device->manifest);
	device->manifest = NULL;
}

void capio_device_remove(struct capio_device *device)
{
	struct capio_device **link = &device->slicer->devices;

	for (uint32_t role = 0; role < CAPIO_MAX_ROLES; role++)
		if (device->owners[role])
			capio_detach(device->owners[role]);
	while (*link != device)
		link = &(*link)->next;
	*link = device->next;
	drop_manifest(device);
}

static bool has_owner(const struct capio_device *device)
{
	for (uint32_t role = 0; role < CAPIO_MAX_ROLES; role++)
		if (device->owners[role])
			return true;
	return false;
}

static bool needs_iommu(const struct capio_manifest *manifest)
{
	return manifest->iommu && capio_defends(CAPIO_DEFENCE_IOMMU);
}

static int check(const struct capio_device *device,
		 const struct capio_manifest *manifest,
		 struct capio_error *error)
{
	int err = capio_manifest_validate(manifest, device->stub->regions,
					  device->stub->region_count, error);

	if (!err && needs_iommu(manifest) && !device->can_confine)
		return capio_refuse(
			error,
			"it says iommu = true, but the stub of %s has no IOMMU to confine DMA with",
			manifest->device);
	return err;
}

static int install(struct capio_device *device, struct capio_manifest *manifest,
		   struct capio_error *error)
{
	int err;

	if (device->manifest && capio_defends(CAPIO_DEFENCE_LOCK)) {
		capio_refuse(error, "%s has a manifest already",
			     manifest->device);
		return -EEXIST;
	}
	if (has_owner(device)) {
		capio_refuse(error, "%s has an owner", manifest->device);
		return -EBUSY;
	}
	drop_manifest(device);
	for (uint32_t i = 0; i < manifest->region_count; i++)
		device->regions[i] = (struct capio_region){
			.spec = &device->stub->regions[i],
			.size = manifest->regions[i].size,
			.padding = manifest->regions[i].padding,
		};
	device->confined = needs_iommu(manifest);
	device->refusal = NULL;
	err = device->stub->prepare(device);
	if (err && device->refusal)
		capio_refuse(error, "the stub of %s says: %s", manifest->device,
			     device->refusal);
	if (err)
		return err;
	device->manifest = manifest;
	memcpy(device->users, manifest->users, sizeof(device->users));
	return 0;
}

int capio_load(struct capio_slicer *slicer, const void *blob, size_t size,
	       bool check_only, struct capio_error *error)
{
	struct capio_manifest *manifest;
	struct capio_device *device;
	int err;

	if (slicer->locked && !check_only) {
		capio_refuse(error, "manifests are locked until reboot");
		return -EPERM;
	}
	err = capio_manifest_parse(blob, size, &manifest, error);
	if (err)
		return err;

	device = capio_device_find(slicer, manifest->device);
	if (device) {
		err = check(device, manifest, error);
	} else {
		capio_refuse(error, "no stub is bound to a device %s",
			     manifest->device);
		err = -ENODEV;
	}
	if (!err && !check_only)
		err = install(device, manifest, error);
	if (err || check_only)
		capio_port_free(manifest);
	return err;
}

void capio_lock(struct capio_slicer *slicer)
{
	if (!capio_defends(CAPIO_DEFENCE_LOCK))
		return;
	slicer->locked = true;
	capio_port_lock_down();
}
