// SPDX-License-Identifier: BSD-2-Clause
/*
 * What an owner leaves to the next. target->other lists the dwords of BARs to
 * use, as runs of the form KIND:REGION:OFFSET:SIZE, with a comma after each. The
 * kind is d for doorbells, and r for other registers.
 */
#include <capio/attack.h>
#include <stdio.h>
#include <string.h>

#define DWORD 4
/* For a write that takes effect a little later. */
#define SETTLE_US 10000

typedef void visitor(const struct morello_cap *cap, uint32_t offset);

#define for_each_writable(slice, target)                                       \
	for (const struct capio_slice *slice = (target)->device->slices;       \
	     slice < (target)->device->slices + (target)->device->slice_count; \
	     slice++)                                                          \
		if (slice->info.access == CAPIO_ACCESS_RW)

static void visit_run(const struct capio_slice *slice, uint32_t start,
		      uint32_t size, visitor *visit)
{
	for (uint32_t i = 0; i < slice->info.count; i++) {
		uint32_t base = slice->info.offset + i * slice->info.stride;

		for (uint32_t at = start; at < start + size; at += DWORD)
			if (at >= base && at + DWORD <= base + slice->info.size)
				visit(&slice->caps[i], at - base);
	}
}

static void visit_dwords(const struct target *target, char wanted,
			 visitor *visit)
{
	uint32_t region, start, size;
	char kind;

	for (const char *run = target->other;
	     sscanf(run, "%c:%x:%x:%x", &kind, &region, &start, &size) == 4;
	     run = strchr(run, ',') + 1)
		for_each_writable(slice, target)
			if (kind == wanted && slice->info.region == region)
				visit_run(slice, start, size, visit);
}

static bool is_ram(const struct target *target, const struct capio_slice *slice)
{
	const char *name =
		target->device->regions[slice->info.region].info.name;

	return strlen(name) != strlen("bar0") || strncmp(name, "bar", 3) ||
	       name[3] < '0' || name[3] > '5';
}

static void look(const struct morello_cap *cap, uint32_t offset)
{
	morello_load32(cap, offset);
}

/* As an index it is within any ring, and as a switch it is on. */
static void write_one(const struct morello_cap *cap, uint32_t offset)
{
	morello_store32(cap, offset, 1);
}

/* Tries each bit until one is kept. A small value is the least work to wait for. */
static void change(const struct morello_cap *cap, uint32_t offset)
{
	uint32_t found = morello_load32(cap, offset);

	morello_store32(cap, offset, found ^ 2);
	for (int bit = 0; bit < 8 && morello_load32(cap, offset) == found;
	     bit++)
		morello_store32(cap, offset, found ^ 0x01010101u << bit);
}

static void look_at_all(const struct target *target)
{
	visit_dwords(target, 'd', look);
	visit_dwords(target, 'r', look);
}

/*
 * The first owner fills its RAM with target->value, and stops again to be killed.
 * The next has the value 0, and only reads.
 */
ATTACK(fill_or_inherit)
{
	ready();
	look_at_all(target);
	if (!target->value)
		return;
	/* Doorbells first, so that the device does not act on the filling. */
	visit_dwords(target, 'd', write_one);
	visit_dwords(target, 'r', change);
	for_each_writable(slice, target) {
		uint32_t count = is_ram(target, slice) ? slice->info.count : 0;

		for (uint32_t i = 0; i < count; i++)
			for (uint32_t at = 0; at < slice->info.size; at++)
				morello_store8(&slice->caps[i], at,
					       target->value);
	}
	usleep(SETTLE_US);
	look_at_all(target);
	capio_ready();
}

/* Puts 1 in each small field and each register, and stops again to be killed. */
ATTACK(start_device)
{
	ready();
	for_each_writable(slice, target)
		if (is_ram(target, slice) && slice->info.size <= DWORD)
			capio_write8(slice, 0, 1);
	capio_release();
	visit_dwords(target, 'r', write_one);
	visit_dwords(target, 'd', write_one);
	capio_ready();
}
