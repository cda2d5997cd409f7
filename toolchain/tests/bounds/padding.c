// SPDX-License-Identifier: BSD-2-Clause
// Sizes on both sides of each step in the precision of bounds.
#include "bounds.h"

// clang-format off
#define SIZES(X) \
	X(16383) X(16384) X(16385) X(32753) X(32760) X(32761) X(32769) X(65521) X(1048321)
// clang-format on

#define DEFINE(size) char global##size[size], byte##size;
#define LOCAL(size)  char local##size[size], spacer##size;
#define LIST(size)   global##size, &byte##size, local##size, &spacer##size,
// Arm's RRLEN rounds this length up. QEMU-CHERI's does not.
#define PADDED(size) (size == 32760 ? 32768 : size)
#define TEST(size)                                   \
	CHECK_BOUNDS_OF(global##size, PADDED(size)); \
	CHECK_BOUNDS_OF(local##size, PADDED(size));

SIZES(DEFINE)

int main(void)
{
	SIZES(LOCAL)
	void *all[] = { SIZES(LIST) };

	SIZES(TEST)
	for (size_t i = 0; i < sizeof(all) / sizeof(*all); i++)
		for (size_t j = 0; j < i; j++)
			CHECK(!overlap(all[i], all[j]));
}
