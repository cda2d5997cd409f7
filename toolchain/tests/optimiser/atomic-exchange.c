// SPDX-License-Identifier: BSD-2-Clause
// Clang does atomic operations on pointers as i128.
#include <cheriintrin.h>
#include <stdatomic.h>
#include <stdint.h>

#include "check.h"

static char first[8], second[12];
static char *_Atomic shared = first;

int main(void)
{
	char *expected = second;
	uintptr_t bits = (uintptr_t)second;

	CHECK(cheri_is_equal_exact(atomic_exchange(&shared, second), first));
	CHECK(atomic_compare_exchange_strong(&shared, &expected, first + 1));
	CHECK(!atomic_compare_exchange_strong(&shared, &expected, second));
	CHECK(cheri_is_equal_exact(expected, first + 1));
	CHECK(cheri_is_equal_exact(atomic_fetch_add(&shared, 2), first + 1));
	CHECK(cheri_is_equal_exact(atomic_load(&shared), first + 3));

	CHECK(cheri_is_equal_exact(
		__atomic_add_fetch(&bits, 5, __ATOMIC_SEQ_CST), second + 5));
	CHECK(cheri_is_equal_exact(
		__atomic_max_fetch(&bits, cheri_address_get(second + 7),
				   __ATOMIC_SEQ_CST),
		second + 7));
	CHECK(cheri_is_equal_exact(bits, second + 7));
}
