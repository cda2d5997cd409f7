// SPDX-License-Identifier: BSD-2-Clause
#include <string.h>
#include "words.h"

int strcmp(const char *a, const char *b)
{
	/* Most strings differ at once, which is quicker to see than the bounds. */
	int difference = (unsigned char)*a - (unsigned char)*b;

	return difference ?
		       difference :
		       compare((const void *)a, (const void *)b, SIZE_MAX, 1);
}
