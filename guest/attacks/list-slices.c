// SPDX-License-Identifier: BSD-2-Clause
/*
 * Prints what the processor says of each capability that a driver is given:
 *
 *	NAME INDEX TAG TYPE BASE LENGTH ADDRESS PERMISSIONS
 *
 * Built pure-capability, it is the inspection of the CAPIO paper's section 5.2:
 * it asks the CHERI API about a C pointer, and after a tab prints that too.
 */
#include <capio/capio.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __CHERI_PURE_CAPABILITY__
#include <cheriintrin.h>

static void print(const struct capio_slice *slice, uint32_t index)
{
	void *pointer = capio_pointer(slice, index);

	printf("%s %u %d %ld %#lx %#zx %#lx %#x\t%#p\n", slice->info.name,
	       index, cheri_tag_get(pointer), cheri_type_get(pointer),
	       cheri_base_get(pointer), cheri_length_get(pointer),
	       cheri_address_get(pointer), (unsigned)cheri_perms_get(pointer),
	       pointer);
}
#else
static void print(const struct capio_slice *slice, uint32_t index)
{
	const struct morello_cap *cap = &slice->caps[index];

	printf("%s %u %d %u 0x%" PRIx64 " 0x%" PRIx64 " 0x%" PRIx64 " 0x%x\n",
	       slice->info.name, index, morello_tag(cap), morello_type(cap),
	       morello_base(cap), morello_length(cap), morello_address(cap),
	       morello_perms(cap));
}
#endif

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
			print(slice, index);
	}
	return EXIT_SUCCESS;
}
