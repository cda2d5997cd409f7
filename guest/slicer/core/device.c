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
	if (slicer->locked)
		return -EPERM;
	if (capio_device_find(slicer, device->stub->name))
		return -EEXIST;
	device->slicer = slicer;
	device->next = slicer->devices;
	slicer->devices = device;
	return 0;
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
	capio_port_free(device->manifest);
	device->manifest = NULL;
}

static int install(struct capio_device *device, struct capio_manifest *manifest,
		   struct capio_error *error)
{
	int err;

	if (device->manifest) {
		capio_refuse(error, "%s has a manifest already",
			     manifest->device);
		return -EEXIST;
	}
	for (uint32_t i = 0; i < manifest->region_count; i++)
		device->regions[i] = (struct capio_region){
			.spec = &device->stub->regions[i],
			.size = manifest->regions[i].size,
			.padding = manifest->regions[i].padding,
		};
	err = device->stub->prepare(device);
	if (err)
		return err;
	device->manifest = manifest;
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
		err = capio_manifest_validate(manifest, device->stub->regions,
					      device->stub->region_count,
					      error);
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
	slicer->locked = true;
}
