// SPDX-License-Identifier: BSD-2-Clause
#include "support.h"

#include <stdlib.h>

struct capio_slicer slicer;
struct capio_device device = { .stub = &fake_stub };
struct capio_process one, other;
struct capio_error error;

static uint8_t blob[4096];
static size_t blob_size;

int collect(void *context, const capio_cap_t *slice)
{
	struct slices *slices = context;

	if (slices->count == slices->room)
		return -EFAULT;
	slices->caps[slices->count++] = *slice;
	return 0;
}

int load(bool check_only)
{
	return capio_load(&slicer, blob, blob_size, check_only, &error);
}

/* After this, whatever the leak checker finds was lost by the core. */
static void tear_down(void)
{
	capio_device_remove(&device);
}

void set_up_unloaded(void)
{
	blob_size = fread(blob, 1, sizeof(blob), stdin);
	CHECK_EQUAL(capio_device_add(&slicer, &device), 0);
	atexit(tear_down);
}

void set_up(void)
{
	set_up_unloaded();
	CHECK_EQUAL(load(false), 0);
}

struct capio_owner *attach(struct capio_process *process, const char *role,
			   capio_cap_t *token)
{
	CHECK_EQUAL(capio_attach(&slicer, process, "e1000e", role, token), 0);
	return capio_authenticate(&slicer, process, token);
}

struct slices map(struct capio_owner *owner, uint32_t region,
		  capio_cap_t *handle)
{
	struct slices slices = { .room = 256 };

	CHECK_EQUAL(capio_map(owner, region, collect, &slices, handle), 0);
	CHECK_EQUAL(slices.count, capio_slice_count(owner, region));
	return slices;
}
