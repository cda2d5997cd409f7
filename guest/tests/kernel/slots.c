// SPDX-License-Identifier: BSD-2-Clause
/* The functions of <capio/morello.h>. */
#include <string.h>

#include "support.h"

TEST(slot_reports_what_was_derived)
{
	struct morello_cap cap;

	morello_get_ddc(&cap);
	CHECK(morello_derive(&cap, &cap, 0x12345, 7, MORELLO_PERM_LOAD));
	morello_set_address(&cap, &cap, 0x12348);
	CHECK(morello_tag(&cap));
	CHECK_EQUAL(morello_base(&cap), 0x12345);
	CHECK_EQUAL(morello_length(&cap), 7);
	CHECK_EQUAL(morello_address(&cap), 0x12348);
	CHECK_EQUAL(morello_perms(&cap), MORELLO_PERM_LOAD);
	CHECK_EQUAL(morello_type(&cap), MORELLO_OTYPE_UNSEALED);
	CHECK(!morello_sealed(&cap));

	morello_clear(&cap);
	CHECK(!morello_tag(&cap));
}

TEST(slot_derivation_never_widens_or_rounds)
{
	struct morello_cap ddc, small, cap;

	morello_get_ddc(&ddc);
	CHECK(morello_derive(&small, &ddc, 0x1000, 8, MORELLO_PERM_LOAD));
	CHECK(morello_derive(&cap, &small, 0x1000, 8, MORELLO_PERM_ALL));
	CHECK_EQUAL(morello_perms(&cap), MORELLO_PERM_LOAD);
	CHECK(!morello_derive(&cap, &small, 0x1000, 9, MORELLO_PERM_ALL));
	CHECK(!morello_derive(&cap, &small, 0xfff, 8, MORELLO_PERM_ALL));

	CHECK(morello_derive(&cap, &ddc, 0x1001, 0x3fff, MORELLO_PERM_ALL));
	CHECK(!morello_derive(&cap, &ddc, 0x1001, 0x4000, MORELLO_PERM_ALL));
}

TEST(slot_copy_keeps_the_tag_and_memcpy_drops_it)
{
	struct morello_cap cap, copy;

	make_sample(&cap, 0);
	morello_copy(&copy, &cap);
	CHECK_CAP(&copy, &cap);

	memcpy(&copy, &cap, sizeof(copy));
	CHECK(!morello_tag(&copy));
	CHECK(!morello_equal(&copy, &cap));
}

TEST(slot_accessors_have_their_width)
{
	static const uint8_t expected[] = { 0xff, 1,  2,  3,  4,   5,
					    6,	  7,  8,  9,  10,  11,
					    12,	  13, 14, 15, 0xff };
	uint8_t bytes[sizeof(expected)];
	struct morello_cap cap;

	memset(bytes, 0xff, sizeof(bytes));
	make_cap(&cap, bytes, sizeof(bytes));
	morello_store64(&cap, 8, 0x0f0e0d0c0b0a0908);
	morello_store32(&cap, 4, 0x07060504);
	morello_store16(&cap, 2, 0x0302);
	morello_store8(&cap, 1, 0x01);
	CHECK_EQUAL(memcmp(bytes, expected, sizeof(bytes)), 0);

	CHECK_EQUAL(morello_load8(&cap, 1), 0x01);
	CHECK_EQUAL(morello_load16(&cap, 2), 0x0302);
	CHECK_EQUAL(morello_load32(&cap, 4), 0x07060504);
	CHECK_EQUAL(morello_load64(&cap, 8), 0x0f0e0d0c0b0a0908);
}

TEST(slot_copy_loops_move_exactly_the_range)
{
	static const char text[] = "the quick brown fox jumps";
	static char inside[32], out[32];
	struct morello_cap cap;

	for (size_t size = 0; size < sizeof(text); size++) {
		memset(inside, 0, sizeof(inside));
		memset(out, 0, sizeof(out));
		make_cap(&cap, inside, 3 + size);
		morello_write(&cap, 3, text, size);
		morello_read(out, &cap, 3, size);
		CHECK_EQUAL(memcmp(inside + 3, text, size), 0);
		CHECK_EQUAL(memcmp(out, text, size), 0);
		CHECK_EQUAL(inside[2] | out[size], 0);
	}

	make_cap(&cap, inside, 8);
	CHECK_FAULT(morello_read(out, &cap, 0, 9), SEGV_CAPBOUNDSERR,
		    inside + 8);
	CHECK_FAULT(morello_write(&cap, 0, text, 9), SEGV_CAPBOUNDSERR,
		    inside + 8);
}
