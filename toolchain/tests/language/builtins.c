// SPDX-License-Identifier: BSD-2-Clause
// Each builtin of <cheriintrin.h>.
#include "check.h"
#include <cheriintrin.h>
#include <stdint.h>

static _Alignas(64) int numbers[16];

int main(void)
{
	int *all = OPAQUE(&numbers[0]), *part = cheri_bounds_set(all + 2, 8);

	CHECK(cheri_is_valid(part) && cheri_is_unsealed(part));
	CHECK_EQUAL(cheri_base_get(part), (ptraddr_t)numbers + 8);
	CHECK_EQUAL(cheri_length_get(part), 8);
	CHECK_EQUAL(cheri_offset_get(part + 1), 4);
	CHECK_EQUAL(cheri_type_get(part), CHERI_OTYPE_UNSEALED);
	CHECK(cheri_offset_set(part, 4) == &numbers[3]);
	CHECK(__builtin_cheri_offset_increment(part, -4) == &numbers[1]);
	CHECK(cheri_is_equal_exact(cheri_address_set(all, (ptraddr_t)part),
				   all + 2));
	CHECK(part == all + 2 && !cheri_is_equal_exact(part, all + 2));
	CHECK(cheri_is_subset(all, part) && !cheri_is_subset(part, all));
	CHECK(cheri_is_invalid(cheri_bounds_set(part, 12)));
	CHECK_FAULT(BOUNDS, *(volatile int *)&part[2] = 1);

	int *reader = cheri_perms_and(part, CHERI_PERM_LOAD);

	CHECK_EQUAL(cheri_perms_get(reader), CHERI_PERM_LOAD);
	CHECK_EQUAL(cheri_perms_get(cheri_perms_clear(part, CHERI_PERM_STORE)),
		    cheri_perms_get(part) - CHERI_PERM_STORE);
	CHECK_FAULT(PERMISSION, *(volatile int *)reader = 1);

	int *bits = cheri_tag_clear(part);

	CHECK(!cheri_tag_get(bits) && cheri_length_get(bits) == 8);
	CHECK(cheri_is_equal_exact(cheri_cap_build(all, bits), part));
	CHECK(cheri_is_equal_exact(cheri_high_set((uintptr_t)(ptraddr_t)part,
						  cheri_high_get(part)),
				   bits));
	CHECK_EQUAL(cheri_flags_get(cheri_flags_set(part, 0x5aUL << 56)),
		    0x5aUL << 56);

	int *sentry = cheri_sentry_create(part);

	CHECK(cheri_is_sealed(sentry) && cheri_is_sentry(sentry));
	CHECK(cheri_is_sentry(main));
	CHECK_FAULT(SEAL, *(volatile int *)sentry = 1);
	CHECK(cheri_is_invalid(cheri_bounds_set(sentry, 4)));

	// No process has a key, and an ordinary pointer is not one.
	CHECK(cheri_is_invalid(cheri_seal(part, all)));
	CHECK(cheri_is_invalid(cheri_unseal(sentry, all)));
	CHECK(cheri_is_equal_exact(cheri_seal_conditionally(part, 0), part));
	CHECK(cheri_type_copy(all, sentry) == (int *)CHERI_OTYPE_SENTRY);

	size_t length = OPAQUE(0x123457),
	       rounded = cheri_representable_length(length);
	size_t mask = cheri_representable_alignment_mask(length);

	CHECK(rounded > length && rounded == ((length + ~mask) & mask));
	CHECK(cheri_is_valid(cheri_bounds_set_exact(all, 5)));
	CHECK(cheri_is_valid(cheri_bounds_set(
		(char *)__builtin_cheri_stack_get() - 0x20001, 0x10001)));
	CHECK(cheri_is_invalid(cheri_bounds_set_exact(
		(char *)__builtin_cheri_stack_get() - 0x20001, 0x10001)));
	CHECK(cheri_is_equal_exact(cheri_ddc_get(), 0));
	CHECK(cheri_perms_get(cheri_pcc_get()) & CHERI_PERM_EXECUTE);
}
