// SPDX-License-Identifier: BSD-2-Clause
// Constants of type uintptr_t, and addresses, in static and local initializers.
#include "check.h"
#include <cheriintrin.h>
#include <stddef.h>
#include <stdint.h>

static char object[32];
static const uintptr_t all_ones = -1;

static uintptr_t table[] = {
	(uintptr_t)object,
	(uintptr_t)object + 4,
	8 + (uintptr_t)object,
	(uintptr_t)&object[9] - 2,
	(uintptr_t)object + (intptr_t)-1,
	~(uintptr_t)7,
	all_ones >> 60,
	all_ones + 2,
	[8 ... 9] = -(intptr_t)5,
};

static struct {
	char c;
	intptr_t value;
	intptr_t bits : 5;
	void *pointer;
	long address;
} record = { 1, -2, -3, (void *)-4, (long)object + 5 };

static char *indexed = &(object + 8)[(intptr_t)-1];
static int is_set = !!(uintptr_t)object;
static char *chosen = (uintptr_t)object ? object + 1 : 0;
static double real = (double)(uintptr_t)-1;
static _Thread_local intptr_t per_thread = (intptr_t)object + 1;
static ptraddr_t code = (ptraddr_t)_exit;

#define CHECK_IS(value, expected) \
	CHECK(cheri_is_equal_exact(*OPAQUE(&value), expected))

int main(void)
{
	CHECK_IS(table[0], object);
	CHECK_IS(table[1], object + 4);
	CHECK_IS(table[2], object + 8);
	CHECK_IS(table[3], object + 7);
	CHECK_IS(table[4], (uintptr_t)object - 1);
	CHECK_IS(table[5], (uintptr_t)OPAQUE(-8));
	CHECK_IS(table[6], (uintptr_t)OPAQUE(15));
	CHECK_IS(table[7], (uintptr_t)OPAQUE(1));
	CHECK_IS(table[9], (uintptr_t)OPAQUE(-5));
	CHECK_IS(record.value, (intptr_t)OPAQUE(-2));
	CHECK_IS(record.pointer, (intptr_t)OPAQUE(-4));
	CHECK_EQUAL(OPAQUE(&record)->bits, -3);
	CHECK_EQUAL(OPAQUE(&record)->address, cheri_address_get(object + 5));
	CHECK_IS(indexed, object + 7);
	CHECK_IS(chosen, object + 1);
	CHECK_IS(per_thread, object + 1);
	CHECK_EQUAL(*OPAQUE(&is_set), 1);
	CHECK(*OPAQUE(&real) == 0x1p64);
	CHECK_EQUAL(*OPAQUE(&code), (ptraddr_t)OPAQUE(_exit));

	const intptr_t small = -3, smaller = small - 1;
	intptr_t local[] = { smaller, (intptr_t)object + 2,
			     (intptr_t)object | 0 };

	CHECK_IS(local[0], (intptr_t)OPAQUE(-4));
	CHECK_IS(local[1], object + 2);
	CHECK_IS(local[2], object);
}
