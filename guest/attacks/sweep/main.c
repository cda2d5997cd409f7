// SPDX-License-Identifier: BSD-2-Clause
/*
 * Tries a read and a write at every place of some regions, and beside every
 * slice. It stops itself around each pass, so that the harness can look at the
 * device, and prints "ACCESS OFFSET" for each access to RAM that
 * completed. A pass is one argument:
 *
 *	dwords:REGION	every dword, with the best capability for it
 *	pages:REGION	likewise for pages with a slice, and the ends of some others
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

#define DWORD	      4
#define PAGE	      4096
#define SAMPLED_PAGES 256
/* What is written to a byte that could not be read. */
#define BLIND_BYTE 0xa5

struct pass {
	const struct capio *device;
	const struct capio_region *region;
	bool registers;				   /* or else RAM */
	const struct morello_cap *reader, *writer; /* the last ones used */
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

/* The best capability for each unit of some bytes of the region. */
struct choice {
	uint64_t offset, size;
	unsigned int unit;
	const struct morello_cap **caps;
	const struct morello_cap *last; /* that of the unit before them */
};

/* Makes @cap the choice for each unit that it covers, if it has @perms. */
static void offer(struct choice *choice, const struct pass *pass,
		  const struct morello_cap *cap, uint32_t perms)
{
	uint64_t start = pass->region->address + choice->offset,
		 unit = choice->unit;
	uint64_t base = morello_base(cap), length = morello_length(cap);
	uint64_t at =
		base > start ? (base - start + unit - 1) / unit * unit : 0;

	if (!morello_tag(cap) || morello_sealed(cap) ||
	    (morello_perms(cap) & perms) != perms)
		return;
	for (; at < choice->size && start + at + unit - base <= length;
	     at += unit)
		choice->caps[at / unit] = cap;
}

static void offer_all(struct choice *choice, const struct pass *pass,
		      uint32_t perms)
{
	const struct capio *device = pass->device;

	for (size_t i = 0; i < device->slice_count; i++)
		for (uint32_t n = 0; n < device->slices[i].info.count; n++)
			offer(choice, pass, &device->slices[i].caps[n], perms);
	offer(choice, pass, ddc, perms);
}

/*
 * It goes only by what the processor says of each capability: one that allows the
 * access, else one that covers it, else the nearest below that does either, else DDC.
 */
static void choose(struct choice *choice, const struct pass *pass,
		   uint32_t perms)
{
	size_t count = choice->size / choice->unit;

	choice->caps = calloc(count, sizeof(*choice->caps));
	if (!choice->caps)
		err(EXIT_FAILURE, "calloc");
	offer_all(choice, pass, 0);
	offer_all(choice, pass, perms);
	for (size_t i = 0; i < count; i++)
		choice->last = choice->caps[i] = choice->caps[i]      ?:
							 choice->last ?:
									ddc;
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

static void try_range(struct pass *pass, uint64_t offset, uint64_t size,
		      unsigned int unit)
{
	struct choice readers = { offset, size, unit, NULL, pass->reader };
	struct choice writers = { offset, size, unit, NULL, pass->writer };

	choose(&readers, pass, MORELLO_PERM_LOAD);
	choose(&writers, pass, MORELLO_PERM_STORE);
	for (size_t i = 0; i < size / unit; i++)
		try_place(pass, readers.caps[i], writers.caps[i],
			  offset + i * unit, unit);
	pass->reader = readers.last;
	pass->writer = writers.last;
	free(readers.caps);
	free(writers.caps);
}

static void try_pages(struct pass *pass)
{
	uint64_t pages = pass->region->info.size / PAGE;
	uint64_t step = (pages + SAMPLED_PAGES - 1) / SAMPLED_PAGES;

	for (uint64_t page = 0; page < pages; page++) {
		if (page_has_slice(pass, page * PAGE)) {
			try_range(pass, page * PAGE, PAGE, DWORD);
		} else if (page % step == 0 || page == pages - 1) {
			try_range(pass, page * PAGE, DWORD, DWORD);
			try_range(pass, (page + 1) * PAGE - DWORD, DWORD,
				  DWORD);
		}
	}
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
		try_range(&pass, 0, pass.region->info.size, DWORD);
	else if (starts_with(name, "pages:"))
		try_pages(&pass);
	else if (starts_with(name, "bytes:"))
		try_range(&pass, 0, pass.region->info.size, 1);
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
