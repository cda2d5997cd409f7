// SPDX-License-Identifier: BSD-2-Clause
// An integer in a capability has no other bits set, and is an integer wherever
// C wants one.
#include "check.h"
#include <cheriintrin.h>
#include <stddef.h>
#include <stdint.h>

#define CHECK_PLAIN(value, expected)                           \
	do {                                                   \
		intptr_t plain = (intptr_t)(value);            \
		CHECK_EQUAL(plain, expected);                  \
		CHECK_EQUAL(cheri_high_get(OPAQUE(plain)), 0); \
	} while (0)

enum wide : intptr_t {
	MINUS_TWO = -2,
	THREE = 3
};

static int classify(intptr_t value)
{
	switch (value) {
	case -1:
		return 1;
	case (intptr_t)((uintptr_t)-1 >> 60):
		return 2;
	case -20 ... - 10:
		return 3;
	case MINUS_TWO:
		return 4;
	}
	return 0;
}

static int calls;

static intptr_t *counted(intptr_t *p)
{
	calls++;
	return p;
}

int main(void)
{
	int minus = OPAQUE(-1), array[4] = { 10, 11, 12, 13 }, *end = array + 4;
	intptr_t n = minus;

	CHECK_PLAIN(minus, -1);
	CHECK_PLAIN((void *)-1, -1);
	CHECK_PLAIN((signed char)minus, -1);
	CHECK_PLAIN((unsigned)minus, 0xffffffff);
	CHECK_PLAIN(OPAQUE(-2.5), -2);
	CHECK_PLAIN(OPAQUE((__int128)-3), -3);
	CHECK_PLAIN(OPAQUE((uintptr_t)0) - 1, -1);
	CHECK_PLAIN(OPAQUE(UINTPTR_MAX) + (uintptr_t)1, 0);
	CHECK_PLAIN(n << 3, -8);
	CHECK_PLAIN(MINUS_TWO, -2);
	CHECK_PLAIN(OPAQUE((enum wide)MINUS_TWO) * 2, -4);
	CHECK((uintptr_t)OPAQUE(1e19) == 10000000000000000000u);
	n *= 2.5;
	CHECK_PLAIN(n, -2);

	struct {
		intptr_t small : 4, large : 40;
		uintptr_t flag : 1;
	} bits = { -3, -5, 1 };

	CHECK_PLAIN(OPAQUE(&bits)->small, -3);
	CHECK_PLAIN(OPAQUE(&bits)->large, -5);
	CHECK_PLAIN(bits.large = minus, -1);
	CHECK_PLAIN(bits.large -= 6, -7);
	CHECK_PLAIN(bits.small /= 2, -1);
	CHECK_PLAIN(bits.flag++, 1);
	CHECK_PLAIN(bits.flag, 0);

	// These have the values -1, 0 and 2, and the bounds of `array`.
	intptr_t back = cheri_address_set((intptr_t)array, minus);
	intptr_t zero = back + 1, two = back + 3;

	CHECK_EQUAL(classify(back), 1);
	CHECK_EQUAL(classify(back + 16), 2);
	CHECK_EQUAL(classify(back - 12), 3);
	CHECK_EQUAL(classify(back - 1), 4);
	CHECK_EQUAL(classify(zero), 0);
	CHECK_EQUAL(end[back], 13);
	CHECK_EQUAL(*(end - two), 12);
	CHECK_EQUAL(*(end += back), 13);
	CHECK_EQUAL(1 << two, 4);
	CHECK_EQUAL(offsetof(struct { int a[4]; }, a[two]), 8);
	CHECK(!(void *)zero);
	if (zero)
		CHECK(0);
	while (zero)
		CHECK(0);
	for (; zero; zero++)
		CHECK(0);
	do
		CHECK(!calls++);
	while (zero);

	char vla[two++ * 4][-back];

	CHECK_EQUAL(two, 3);
	CHECK_EQUAL(sizeof(vla), 8);
	CHECK_EQUAL(sizeof(char[back >> 1 & 7]), 7);

	// An operand is evaluated once.
	calls = 0;
	*counted(&n) <<= 1;
	(*counted(&n))++;
	CHECK_EQUAL(*counted(&n) & 0xff, 0xfd);
	CHECK_EQUAL(calls, 3);
}
