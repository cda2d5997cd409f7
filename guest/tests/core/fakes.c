// SPDX-License-Identifier: BSD-2-Clause
#include "fakes.h"

#include <capio/devices/e1000e.h>

#include <stdlib.h>

struct fakes fakes;

void *capio_port_alloc(size_t size)
{
	if (fakes.failing_allocation && !--fakes.failing_allocation)
		return NULL;
	return calloc(1, size);
}

void capio_port_free(void *memory)
{
	free(memory);
}

int capio_port_memory_alloc(struct capio_region *region)
{
	void *memory = capio_port_alloc(1);

	region->physical = (uintptr_t)memory;
	fakes.pieces_of_memory += !!memory;
	return memory ? 0 : -ENOMEM;
}

void capio_port_memory_free(const struct capio_region *region)
{
	fakes.pieces_of_memory--;
	free((void *)(uintptr_t)region->physical);
}

int capio_port_window_open(const struct capio_region *region,
			   enum capio_mapping mapping, bool writable,
			   struct capio_window **window, uint64_t *address)
{
	static uint64_t next = 1ull << 47;

	(void)mapping;
	*window = capio_port_alloc(sizeof(**window));
	if (!*window)
		return -ENOMEM;
	**window = (struct capio_window){ next, writable, region->physical,
					  region->size };
	*address = next;
	next += 2 * (uint64_t)region->size;
	fakes.open_windows++;
	return 0;
}

void capio_port_window_close(struct capio_window *window)
{
	uintptr_t frame = (uintptr_t)__builtin_frame_address(0);

	if (!fakes.deepest_close || frame < fakes.deepest_close)
		fakes.deepest_close = frame;
	fakes.open_windows--;
	free(window);
}

int capio_port_slice(capio_cap_t *slice, const struct capio_window *window,
		     uint32_t offset, uint32_t size, enum capio_access access)
{
	*slice = (capio_cap_t){
		.tag = true,
		.writable = access == CAPIO_ACCESS_RW,
		.base = window->address + offset,
		.length = size,
		.address = window->address + offset,
	};
	return 0;
}

void capio_port_seal(capio_cap_t *sealed, enum capio_seal kind, uint64_t serial)
{
	*sealed = (capio_cap_t){ .tag = true,
				 .type = kind + 1,
				 .address = serial };
}

bool capio_port_unseal(const capio_cap_t *sealed, enum capio_seal kind,
		       uint64_t *serial)
{
	*serial = sealed->address;
	return sealed->tag && sealed->type == (int)kind + 1;
}

void capio_port_inspect(const capio_cap_t *cap, struct capio_cap_view *view)
{
	*view = (struct capio_cap_view){
		.usable = cap->tag && !cap->type,
		.can_load = true,
		.can_store = cap->writable,
		.base = cap->base,
		.length = cap->length,
		.address = cap->address,
	};
}

uint32_t capio_port_user(void)
{
	return fakes.user;
}

void capio_port_lock_down(void)
{
	fakes.locked_down = true;
}

static int prepare(struct capio_device *device)
{
	(void)device;
	return 0;
}

static void unprepare(struct capio_device *device)
{
	(void)device;
}

static int claim(struct capio_owner *owner)
{
	owner->keeps_data = fakes.keeps_data;
	fakes.claims++;
	return fakes.claim_error;
}

static void release(struct capio_owner *owner)
{
	(void)owner;
	fakes.releases++;
	fakes.windows_at_release = fakes.open_windows;
}

static const struct capio_region_spec specs[] = E1000E_REGION_SPECS;

const struct capio_stub fake_stub = {
	.name = E1000E_DEVICE_NAME,
	.regions = specs,
	.region_count = E1000E_REGION_COUNT,
	.prepare = prepare,
	.unprepare = unprepare,
	.claim = claim,
	.release = release,
};
