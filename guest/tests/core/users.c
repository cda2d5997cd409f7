// SPDX-License-Identifier: BSD-2-Clause
/* Which user may claim a role. */
#include "support.h"

#define ROOT  0
#define ALICE 1000
#define BOB   1001

/* Gives the role up again. */
static int claim_as(uint32_t user, const char *role)
{
	capio_cap_t token;
	int err;

	fakes.user = user;
	err = capio_attach(&slicer, &one, "e1000e", role, &token);
	if (!err)
		capio_detach(capio_authenticate(&slicer, &one, &token));
	return err;
}

TEST(a_role_that_keeps_no_data_goes_to_any_user)
{
	set_up();
	CHECK(!claim_as(ALICE, "driver") && !claim_as(BOB, "driver"));
}

TEST(a_role_that_keeps_data_stays_with_its_first_user)
{
	set_up();
	fakes.keeps_data = true;
	fakes.claim_error = -EIO;
	CHECK_EQUAL(claim_as(BOB, "driver"), -EIO);
	fakes.claim_error = 0;
	CHECK_EQUAL(claim_as(ALICE, "driver"), 0);

	fakes.claims = 0;
	CHECK_EQUAL(claim_as(BOB, "driver"), -EACCES);
	CHECK_EQUAL(claim_as(ROOT, "DRIVER"), -EACCES);
	CHECK_EQUAL(fakes.claims, 0);
	CHECK_EQUAL(claim_as(ALICE, "driver"), 0);
	CHECK_EQUAL(claim_as(ROOT, "sender"), 0);
	CHECK_EQUAL(claim_as(ALICE, "sender"), -EACCES);
}
