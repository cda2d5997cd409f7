// SPDX-License-Identifier: BSD-2-Clause
/* 128-bit division and overflow, atomic objects of any size, and new code. */
// FLAGS: -Wno-atomic-alignment
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include "capabilities.h"

typedef unsigned __int128 u128;

/* Runs of equal bits reach the rare corrections of long division. */
static u128 random_number(void)
{
	u128 value = 0;

	for (int runs = rand() % 9; runs >= 0; runs--)
		value ^= ~(u128)0 >> rand() % 128;
	return value;
}

static u128 divide_slowly(u128 a, u128 b)
{
	u128 quotient = 0;

	for (int bit = 127; bit >= 0; bit--) {
		if (a >> bit >= b) {
			a -= b << bit;
			quotient |= (u128)1 << bit;
		}
	}
	return quotient;
}

static void arithmetic(void)
{
	const __int128 big = (__int128)1 << 63;
	__int128 product;

	for (int i = 0; i < 2000; i++) {
		u128 a = random_number(), b = random_number() | 1,
		     quotient = divide_slowly(a, b);

		CHECK(a / b == quotient && a % OPAQUE(b) == a - quotient * b);
	}
	CHECK(OPAQUE(-7 * big) / OPAQUE(2 * big) == -3 &&
	      OPAQUE(-7 * big) % OPAQUE(-2 * big) == -big);
	CHECK(__builtin_mul_overflow(OPAQUE(big), OPAQUE(2 * big), &product));
	CHECK(!__builtin_mul_overflow(OPAQUE(-big), OPAQUE(2 * big), &product));
}

static void atomics(void)
{
	static struct node {
		void *next;
		long count[2];
	} shared;
	struct node first = { &first, { 1 } }, second = { &second, { 2 } },
		    seen;

	__atomic_store(&shared, &first, __ATOMIC_SEQ_CST);
	__atomic_exchange(&shared, &second, &seen, __ATOMIC_SEQ_CST);
	CHECK_SAME(seen.next, &first);
	CHECK(!__atomic_compare_exchange(&shared, &seen, &first, 0,
					 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
	CHECK_SAME(seen.next, &second);
	CHECK(__atomic_compare_exchange(&shared, &seen, &first, 0,
					__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
	__atomic_load(&shared, &seen, __ATOMIC_SEQ_CST);
	CHECK_SAME(seen.next, &first);
	CHECK(__atomic_is_lock_free(OPAQUE(16), &shared) &&
	      !__atomic_is_lock_free(OPAQUE(32), &shared));
}

static void new_code(void)
{
	uint32_t *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	code[0] = 0x52800540; /* mov w0, #42 */
	code[1] = 0xc2c253c0; /* ret c30 */
	__builtin___clear_cache((char *)code, (char *)(code + 2));
	CHECK_EQUAL(((int (*)(void))((char *)code + 1))(), 42);
}

int main(void)
{
	arithmetic();
	atomics();
	new_code();
}
