// SPDX-License-Identifier: BSD-2-Clause
// Atomic operations keep tags, and their arithmetic acts on the address.
#include "check.h"
#include <cheriintrin.h>
#include <stdatomic.h>
#include <stdint.h>

static _Alignas(64) int numbers[16];
static int other;

#define CHECK_IS(value, pointer) CHECK(cheri_is_equal_exact(value, pointer))
#define ORDER			 __ATOMIC_SEQ_CST

_Static_assert(ATOMIC_POINTER_LOCK_FREE == 2, "");
_Static_assert(__atomic_always_lock_free(sizeof(void *), 0), "");

static void standard(void)
{
	static _Atomic(int *) pointer = numbers;
	static atomic_uintptr_t word = (uintptr_t)numbers;
	int *expected = &other;

	CHECK(atomic_is_lock_free(&pointer));
	CHECK_IS(atomic_fetch_add(&pointer, 3), numbers);
	CHECK_IS(atomic_fetch_sub(&pointer, 1), numbers + 3);
	CHECK_IS(++pointer, numbers + 3);
	CHECK_IS(pointer--, numbers + 3);
	CHECK_IS(--pointer, numbers + 1);
	CHECK(!atomic_compare_exchange_strong(&pointer, &expected, &other));
	CHECK_IS(expected, numbers + 1);
	expected = cheri_bounds_set(expected, 4);
	CHECK(!atomic_compare_exchange_strong(&pointer, &expected, &other));
	CHECK(atomic_compare_exchange_strong(&pointer, &expected, &other));
	CHECK_IS(atomic_exchange(&pointer, numbers), &other);

	CHECK_IS(atomic_fetch_or(&word, 12), numbers);
	CHECK_IS(atomic_fetch_and(&word, ~4), numbers + 3);
	CHECK_IS(atomic_fetch_add(&word, -4), numbers + 2);
	CHECK_IS(word += 4, numbers + 2);
	CHECK_IS(word++, numbers + 2);
	CHECK_IS(word ^= 1, numbers + 2);
	CHECK_IS(word *= 1, numbers + 2);
}

static void gnu(void)
{
	static int *pointer = numbers;
	static uintptr_t word = (uintptr_t)numbers;
	static intptr_t count;

	CHECK_IS(__atomic_add_fetch(&pointer, 8, ORDER), numbers + 2);
	CHECK_IS(__atomic_sub_fetch(&pointer, 4, ORDER), numbers + 1);
	CHECK_IS(__sync_val_compare_and_swap(&pointer, numbers + 1, &other),
		 numbers + 1);
	CHECK_IS(__sync_lock_test_and_set(&pointer, numbers), &other);
	CHECK(__sync_bool_compare_and_swap(&pointer, numbers, &other));
	CHECK_IS(__atomic_load_n(&pointer, ORDER), &other);

	CHECK_IS(__atomic_or_fetch(&word, 12, ORDER), numbers + 3);
	CHECK_IS(__sync_and_and_fetch(&word, ~4), numbers + 2);
	CHECK_IS(__sync_fetch_and_sub(&word, 8), numbers + 2);
	CHECK_IS(__atomic_max_fetch(&word, 5, ORDER), numbers);

	CHECK_IS(__atomic_sub_fetch(&count, 2, ORDER), (intptr_t)-2);
	CHECK_IS(__atomic_min_fetch(&count, 1, ORDER), (intptr_t)-2);
	CHECK_IS(__atomic_max_fetch(&count, 1, ORDER), (intptr_t)1);
	CHECK_IS(__atomic_nand_fetch(&count, 3, ORDER), (intptr_t)-2);
	CHECK_IS(__sync_add_and_fetch(&count, 2), (intptr_t)0);
}

int main(void)
{
	standard();
	gnu();
}
