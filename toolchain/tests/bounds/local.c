// SPDX-License-Identifier: BSD-2-Clause
#include "bounds.h"

struct large {
	long words[5];
};

__attribute__((noinline)) static void takes(int scalar, struct large copy)
{
	CHECK_BOUNDS_OF(&scalar, sizeof(scalar));
	CHECK_BOUNDS_OF(&copy, sizeof(copy));
}

static inline void inlined(void)
{
	short own[3];

	CHECK_BOUNDS_OF(own, 6);
}

int main(void)
{
	char byte, array[13];
	struct large record = { 0 };
	_Alignas(256) char aligned[5];

	CHECK_BOUNDS_OF(&byte, 1);
	CHECK_BOUNDS_OF(array, 13);
	CHECK_BOUNDS_OF(&record, 40);
	CHECK_BOUNDS_OF(((int[]){ 1, 2, 3 }), 12);
	CHECK_BOUNDS_OF(aligned, 5);
	CHECK_EQUAL(cheri_address_get(OPAQUE(&aligned[0])) % 256, 0);
	takes(1, record);
	inlined();
	array[OPAQUE(13)] = 1; // FAULT: bounds
}
