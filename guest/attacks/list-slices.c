// SPDX-License-Identifier: BSD-2-Clause
/*
 * Prints what the processor says of each capability that a driver is given:
 *
 *	NAME INDEX TAG TYPE BASE LENGTH ADDRESS PERMISSIONS
 */
#include <capio/capio.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print(const char *name, uint32_t index,
		  const struct morello_cap *cap)
{
	printf("%s %u %d %u 0x%" PRIx64 " 0x%" PRIx64 " 0x%" PRIx64 " 0x%x\n",
	       name, index, morello_tag(cap), morello_type(cap),
	       morello_base(cap), morello_length(cap), morello_address(cap),
	       morello_perms(cap));
}

int main(int argc, char **argv)
{
	struct capio *device;

	if (argc != 3)
		errx(EXIT_FAILURE, "usage: list-slices DEVICE ROLE");
	device = capio_open(argv[1], argv[2]);
	if (!device)
		errx(EXIT_FAILURE, "%s", capio_error());

	for (size_t i = 0; i < device->slice_count; i++) {
		const struct capio_slice *slice = &device->slices[i];

		for (uint32_t index = 0; index < slice->info.count; index++)
			print(slice->info.name, index, &slice->caps[index]);
	}
	return EXIT_SUCCESS;
}
