// SPDX-License-Identifier: BSD-2-Clause
#include <alloca.h>

#include "bounds.h"

static void check_size(size_t size)
{
	char before[size], array[size];
	char *block = alloca(size);
	char *aligned = __builtin_alloca_with_align(size, 8 * 1024);

	CHECK_BOUNDS_OF(array, size);
	CHECK_BOUNDS_OF(block, size);
	CHECK_BOUNDS_OF(aligned, size);
	CHECK_EQUAL(cheri_address_get(OPAQUE(aligned)) % 1024, 0);
	CHECK(!overlap(before, array) && !overlap(array, block) &&
	      !overlap(block, aligned));
}

int main(void)
{
	check_size(OPAQUE(1));
	check_size(OPAQUE(16385));
	check_size(OPAQUE(300001));
	check_size(70001);

	for (int rows = 1; rows < 4; rows++) {
		int matrix[rows][OPAQUE(3)];

		CHECK_BOUNDS_OF(matrix, rows * 12);
	}
	if (OPAQUE(1))
		CHECK_BOUNDS_OF(alloca(7), 7);
	CHECK_EQUAL(cheri_length_get(alloca(OPAQUE(0))), 0);

	long last[OPAQUE(3)];

	last[3] = 1; // FAULT: bounds
	(void)last;
}
