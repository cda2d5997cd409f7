// SPDX-License-Identifier: BSD-2-Clause
#include "bounds.h"

char zeroed[13];
int initialised[3] = { 1, 2, 3 };
static short hidden[5];
static short *inside = &hidden[2];
static struct {
	int count;
	char text[];
} flexible = { 3, { "abcdefg" } };

int main(void)
{
	static long kept;

	CHECK_BOUNDS_OF(zeroed, 13);
	CHECK_BOUNDS_OF(initialised, 12);
	CHECK_BOUNDS_OF(hidden, 10);
	CHECK_BOUNDS_OF(inside - 2, 10);
	CHECK_BOUNDS_OF(&kept, 8);
	CHECK_BOUNDS_OF(&flexible, 12);
	zeroed[OPAQUE(13)] = 1; // FAULT: bounds
}
