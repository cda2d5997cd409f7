// SPDX-License-Identifier: BSD-2-Clause
/* Attach, map and look up: the requests of <capio/ioctl.h>, made convenient. */
#include <capio/capio.h>
#include <capio/ioctl.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "attached.h"
#include "places.h"

struct capio *_Atomic capio_last_attached;

void *capio_alloc_slots(size_t size)
{
	size_t page = getpagesize();
	size_t whole_pages = (size + page - 1) / page * page;
	void *memory = aligned_alloc(page, whole_pages);

	return memory ? memset(memory, 0, whole_pages) : NULL;
}

static const char *why_not_attached(int error)
{
	switch (error) {
	case ENODEV:
		return "there is no such device, or it has no manifest";
	case ENOENT:
		return "the manifest has no such role";
	case EACCES:
		return "the role belongs to another user: the manifest's, or the first to keep data under it";
	case EBUSY:
		return "the role, or a queue that it drives, has an owner";
	case ENOLINK:
		return "the link did not come up in time";
	default:
		return strerror(error);
	}
}

static int refused(const struct capio *capio, const char *action,
		   const char *object)
{
	const char *why = errno == EPERM ?
				  "the token is not this process's live one" :
				  strerror(errno);

	return capio_fail(errno, "%s: cannot %s %s: %s", capio->device, action,
			  object, why);
}

static int claim_role(struct capio *capio, const char *device, const char *role)
{
	struct capio_attach_request request = {
		.token = (uintptr_t)&capio->token,
	};

	if (strlen(device) >= CAPIO_NAME_SIZE ||
	    strlen(role) >= CAPIO_NAME_SIZE)
		return capio_fail(ENAMETOOLONG,
				  "a device or role has at most %d characters",
				  CAPIO_NAME_SIZE - 1);
	strcpy(request.device, strcpy(capio->device, device));
	strcpy(request.role, strcpy(capio->role, role));

	capio->fd = open(CAPIO_DEVICE_PATH, O_RDWR | O_CLOEXEC);
	if (capio->fd < 0)
		return capio_fail(errno, "%s: %m", CAPIO_DEVICE_PATH);
	if (ioctl(capio->fd, CAPIO_IOC_ATTACH, &request))
		return capio_fail(errno, "%s: cannot attach as %s: %s", device,
				  role, why_not_attached(errno));
	return 0;
}

/* In pure-capability code an index past a slice's last slot then faults. */
static struct morello_cap *only(struct morello_cap *slots, size_t count)
{
#ifdef __CHERI_PURE_CAPABILITY__
	return __builtin_cheri_bounds_set(slots, count * sizeof(*slots));
#else
	(void)count;
	return slots;
#endif
}

/* Gives each slice its share of its region's slots, in the kernel's order. */
static int lay_out_slots(struct capio *capio,
			 const struct capio_describe_request *description,
			 const struct capio_slice_info *infos)
{
	size_t used[CAPIO_MAX_REGIONS] = { 0 };

	capio->mapping = description->mapping;
	capio->region_count = description->region_count;
	for (size_t i = 0; i < capio->region_count; i++) {
		struct capio_region *region = &capio->regions[i];

		region->info = description->regions[i];
		region->caps = capio_alloc_slots(region->info.capabilities *
						 sizeof(*region->caps));
		if (!region->caps)
			return -1;
	}

	capio->slices =
		calloc(description->slice_count, sizeof(*capio->slices));
	if (!capio->slices)
		return -1;
	capio->slice_count = description->slice_count;
	for (size_t i = 0; i < capio->slice_count; i++) {
		uint32_t region = infos[i].region;

		capio->slices[i].info = infos[i];
		capio->slices[i].region = &capio->regions[region];
		capio->slices[i].caps =
			only(capio->regions[region].caps + used[region],
			     infos[i].count);
		used[region] += infos[i].count;
	}
	return 0;
}

static int describe(struct capio *capio)
{
	struct capio_describe_request request = {
		.token = (uintptr_t)&capio->token,
	};
	struct capio_slice_info *infos;
	int result = 0;

	/* Once to learn how many slices there are, and once to get them. */
	if (ioctl(capio->fd, CAPIO_IOC_DESCRIBE, &request))
		return refused(capio, "describe", capio->role);
	infos = calloc(request.slice_count, sizeof(*infos));
	request.slices = (uintptr_t)infos;
	if (!infos || ioctl(capio->fd, CAPIO_IOC_DESCRIBE, &request) ||
	    lay_out_slots(capio, &request, infos))
		result = refused(capio, "describe", capio->role);
	free(infos);
	return result;
}

static int give_up_role(const struct capio *capio)
{
	struct capio_detach_request request = {
		.token = (uintptr_t)&capio->token,
	};

	return ioctl(capio->fd, CAPIO_IOC_DETACH, &request);
}

static void destroy(struct capio *capio)
{
	int error = errno;

	if (capio_last_attached == capio)
		capio_last_attached = NULL;
	if (capio->fd >= 0)
		close(capio->fd);
	for (size_t i = 0; i < capio->region_count; i++)
		free(capio->regions[i].caps);
	capio_forget_views(capio);
	free(capio->slices);
	free(capio);
	errno = error;
}

/* Undoes a partial attach, and keeps the error that ended it. */
static struct capio *abandon(struct capio *capio)
{
	int error = errno;

	if (morello_tag(&capio->token))
		give_up_role(capio);
	destroy(capio);
	errno = error;
	return NULL;
}

struct capio *capio_attach(const char *device, const char *role)
{
	struct capio *capio = capio_alloc_slots(sizeof(*capio));

	if (!capio) {
		capio_fail(ENOMEM, "%s: cannot attach: %m", device);
		return NULL;
	}
	capio->fd = -1;
	if (claim_role(capio, device, role) || describe(capio))
		return abandon(capio);
	capio_last_attached = capio;
	return capio;
}

int capio_detach(struct capio *capio)
{
	int result = 0;

	if (give_up_role(capio))
		result = refused(capio, "detach from", capio->role);
	destroy(capio);
	return result;
}

struct capio *capio_open(const char *device, const char *role)
{
	struct capio *capio = capio_attach(device, role);

	for (size_t i = 0; capio && i < capio->region_count; i++) {
		const struct capio_region_info *info = &capio->regions[i].info;

		if (info->capabilities && capio_map(capio, info->name))
			return abandon(capio);
	}
	return capio;
}

static int region_index(const struct capio *capio, const char *name)
{
	for (size_t i = 0; i < capio->region_count; i++)
		if (!strcasecmp(capio->regions[i].info.name, name))
			return (int)i;
	return capio_fail(ENOENT, "%s has no region %s", capio->device, name);
}

const struct capio_region *capio_region(const struct capio *capio,
					const char *name)
{
	int index = region_index(capio, name);

	return index < 0 ? NULL : &capio->regions[index];
}

int capio_map(struct capio *capio, const char *name)
{
	int index = region_index(capio, name);
	struct capio_map_request request;
	struct capio_region *region;

	if (index < 0)
		return -1;
	region = &capio->regions[index];
	request = (struct capio_map_request){
		.token = (uintptr_t)&capio->token,
		.handle = (uintptr_t)&region->handle,
		.slices = (uintptr_t)region->caps,
		.count = region->info.capabilities,
		.region = index,
	};
#ifdef __CHERI_PURE_CAPABILITY__
	request.address = (uintptr_t)&region->address;
#endif
	if (ioctl(capio->fd, CAPIO_IOC_MAP, &request))
		return refused(capio, "map", name);
#ifndef __CHERI_PURE_CAPABILITY__
	region->address = request.address;
#endif
	region->mapped = true;
	return 0;
}

int capio_unmap(struct capio *capio, const char *name)
{
	int index = region_index(capio, name);
	struct capio_unmap_request request;

	if (index < 0)
		return -1;
	request = (struct capio_unmap_request){
		.token = (uintptr_t)&capio->token,
		.handle = (uintptr_t)&capio->regions[index].handle,
	};
	if (ioctl(capio->fd, CAPIO_IOC_UNMAP, &request))
		return refused(capio, "unmap", name);
	capio->regions[index].mapped = false;
	return 0;
}

const struct capio_slice *capio_slice(const struct capio *capio,
				      const char *name)
{
	for (size_t i = 0; i < capio->slice_count; i++) {
		const struct capio_slice *slice = &capio->slices[i];
		const struct capio_region *region =
			&capio->regions[slice->info.region];

		if (strcasecmp(slice->info.name, name))
			continue;
		if (region->mapped)
			return slice;
		capio_fail(ENXIO, "%s: slice %s is in %s, which is not mapped",
			   capio->device, name, region->info.name);
		return NULL;
	}
	capio_fail(ENOENT,
		   "%s: the manifest does not grant slice %s to role %s",
		   capio->device, name, capio->role);
	return NULL;
}

int capio_call(const struct capio *capio, uint32_t operation, uint32_t argument,
	       const struct morello_cap *buffer, uint64_t *result)
{
	struct capio_call_request request = {
		.token = (uintptr_t)&capio->token,
		.buffer = (uintptr_t)buffer,
		.operation = operation,
		.argument = argument,
	};

	if (ioctl(capio->fd, CAPIO_IOC_CALL, &request))
		return refused(capio, "call", "the stub");
	if (result)
		*result = request.result;
	return 0;
}
