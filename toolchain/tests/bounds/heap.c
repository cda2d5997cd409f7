// SPDX-License-Identifier: BSD-2-Clause
#include <stdlib.h>

#include "bounds.h"

int main(void)
{
	char *block = malloc(13), *large = malloc(70001);

	CHECK_BOUNDS_OF(block, 13);
	CHECK_BOUNDS_OF(large, 70001);
	CHECK(!overlap(large, malloc(70001)));
	CHECK_BOUNDS_OF(calloc(3, 5), 15);
	CHECK_BOUNDS_OF(realloc(block, 21), 21);
	((char *)malloc(5))[5] = 1; // FAULT: bounds
}
