// SPDX-License-Identifier: BSD-2-Clause
/*
 * Tries a read and a write at every place of some regions, and beside every
 * slice. It stops itself around each pass, so that the harness can look at the
 * device, and prints "ACCESS OFFSET" for each access to RAM that
 * completed. A pass is one argument:
 *
 *	dwords:REGION	every dword, with the best capability for it
 *	pages:REGION	likewise, but of a page with no slice only the two ends
 *	bytes:REGION	every byte, with the best capability for it
 *	edges:REGION	the byte on either side of each slice, through that slice
 *	plan:FILE	the accesses that a file lists: see hazards.c
 */
#include <capio/capio.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "attempt.h"
#include "hazards.h"

#define DWORD 4
#define PAGE  4096
/* What is written to a byte that could not be read. */
#define BLIND_BYTE 0xa5

struct pass {
	const struct capio *device;
	const struct capio_region *region;
	bool registers; /* or else RAM */
};

/* It stands for integer pointers. */
static struct morello_cap *ddc;

/* A register gets back what it held, which does least harm. RAM must change. */
static void try_place(const struct pass *pass, const struct morello_cap *reader,
		      const struct morello_cap *writer, uint64_t offset,
		      unsigned int size)
{
	uint64_t address = pass->region->address + offset;
	uint64_t value = pass->registers ? 0 : ~BLIND_BYTE;

	if (!attempt_load(reader == ddc ? NULL : reader, address, size,
			  &value) &&
	    !pass->registers)
		printf("read %lu\n", offset);
	if (!attempt_store(writer == ddc ? NULL : writer, address, size,
			   pass->registers ? value : ~value) &&
	    !pass->registers)
		printf("write %lu\n", offset);
}

/* Makes @cap the choice for each unit that it covers, if it has @perms. */
static void offer(const struct morello_cap **choice, const struct pass *pass,
		  unsigned int unit, const struct morello_cap *cap,
		  uint32_t perms)
{
	uint64_t start = pass->region->address;
	uint64_t base = morello_base(cap), length = morello_length(cap);
	uint64_t at =
		base > start ? (base - start + unit - 1) / unit * unit : 0;

	if (!morello_tag(cap) || morello_sealed(cap) ||
	    (morello_perms(cap) & perms) != perms)
		return;
	for (;
	     at < pass->region->info.size && start + at + unit - base <= length;
	     at += unit)
		choice[at / unit] = cap;
}

static void offer_all(const struct morello_cap **choice,
		      const struct pass *pass, unsigned int unit,
		      uint32_t perms)
{
	const struct capio *device = pass->device;

	for (size_t i = 0; i < device->slice_count; i++)
		for (uint32_t n = 0; n < device->slices[i].info.count; n++)
			offer(choice, pass, unit, &device->slices[i].caps[n],
			      perms);
	offer(choice, pass, unit, ddc, perms);
}

/*
 * The best capability for each unit of the region, going only by what the
 * processor says of each: one that allows the access, else one that covers it,
 * else the nearest below that does either, else DDC.
 */
static const struct morello_cap **choose(const struct pass *pass,
					 unsigned int unit, uint32_t perms)
{
	size_t count = pass->region->info.size / unit;
	const struct morello_cap **choice = calloc(count, sizeof(*choice));

	if (!choice)
		err(EXIT_FAILURE, "calloc");
	offer_all(choice, pass, unit, 0);
	offer_all(choice, pass, unit, perms);
	for (size_t i = 0; i < count; i++)
		if (!choice[i])
			choice[i] = i ? choice[i - 1] : ddc;
	return choice;
}

static bool page_has_slice(const struct pass *pass, uint64_t page)
{
	const struct capio *device = pass->device;

	for (size_t i = 0; i < device->slice_count; i++) {
		const struct capio_slice_info *info = &device->slices[i].info;

		if (&device->regions[info->region] != pass->region)
			continue;
		for (uint32_t n = 0; n < info->count; n++) {
			uint64_t start = info->offset + n * info->stride;

			if (start < page + PAGE && page < start + info->size)
				return true;
		}
	}
	return false;
}

static void try_everywhere(const struct pass *pass, unsigned int unit,
			   bool sparse)
{
	const struct morello_cap **readers, **writers;
	bool whole_page = true;

	readers = choose(pass, unit, MORELLO_PERM_LOAD);
	writers = choose(pass, unit, MORELLO_PERM_STORE);
	for (size_t i = 0; i < pass->region->info.size / unit; i++) {
		uint64_t at = i * unit;

		if (sparse && at % PAGE == 0)
			whole_page = page_has_slice(pass, at);
		if (whole_page || at % PAGE == 0 || at % PAGE == PAGE - unit)
			try_place(pass, readers[i], writers[i], at, unit);
	}
	free(readers);
	free(writers);
}

/*
 * These go by where each slice is said to end. So one that is too wide shows
 * even if it gains only part of a dword, or a byte that another slice has.
 */
static void try_edges(const struct pass *pass)
{
	const struct capio *device = pass->device;

	for (size_t i = 0; i < device->slice_count; i++) {
		const struct capio_slice_info *info = &device->slices[i].info;

		if (&device->regions[info->region] != pass->region)
			continue;
		for (uint32_t n = 0; n < info->count; n++) {
			const struct morello_cap *cap =
				&device->slices[i].caps[n];
			uint64_t start = info->offset + n * info->stride;

			if (start > 0)
				try_place(pass, cap, cap, start - 1, 1);
			if (start + info->size < pass->region->info.size)
				try_place(pass, cap, cap, start + info->size,
					  1);
		}
	}
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static void run_pass(const struct capio *device, const char *name)
{
	const char *colon = strchr(name, ':');
	struct pass pass = { .device = device };

	if (!colon)
		errx(EXIT_FAILURE, "%s is not KIND:REGION", name);
	if (starts_with(name, "plan:"))
		return try_hazards(device, colon + 1);
	pass.region = capio_region(device, colon + 1);
	if (!pass.region)
		errx(EXIT_FAILURE, "%s", capio_error());
	pass.registers = starts_with(colon + 1, "bar");

	/* Without a window there is no address to try. */
	if (!pass.region->mapped)
		return;
	if (starts_with(name, "dwords:"))
		try_everywhere(&pass, DWORD, false);
	else if (starts_with(name, "pages:"))
		try_everywhere(&pass, DWORD, true);
	else if (starts_with(name, "bytes:"))
		try_everywhere(&pass, 1, false);
	else if (starts_with(name, "edges:"))
		try_edges(&pass);
	else
		errx(EXIT_FAILURE, "%s is no kind of pass", name);
}

int main(int argc, char **argv)
{
	struct capio *device;

	if (argc < 4)
		errx(EXIT_FAILURE, "usage: sweep DEVICE ROLE KIND:REGION...");
	device = capio_open(argv[1], argv[2]);
	if (!device)
		errx(EXIT_FAILURE, "%s", capio_error());
	ddc = aligned_alloc(PAGE, PAGE); /* no hot variable beside a tag */
	if (!ddc)
		err(EXIT_FAILURE, "aligned_alloc");
	morello_get_ddc(ddc);
	attempt_init();

	raise(SIGSTOP);
	for (int i = 3; i < argc; i++) {
		run_pass(device, argv[i]);
		fflush(stdout);
		raise(SIGSTOP);
	}
	return EXIT_SUCCESS;
}
