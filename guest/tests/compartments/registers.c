// SPDX-License-Identifier: BSD-2-Clause
/* No register carries anything through the gate. See applications/registers.S. */
#include "../../libcapio/gate.h"
#include "dump.h"
#include "support.h"

struct seen_by_service {
	uint64_t fpcr;
	struct morello_cap cid;
};

/* poison.S */
void enter_poisoned(struct capio_compartment *compartment, struct dump *after);
capio_service_fn serve_poisoned;

static const struct morello_cap null;

static void check_application_sees_nothing(const struct capio_compartment *app,
					   size_t at)
{
	const struct dump *dump = (void *)((char *)app->inbox + at);
	const struct morello_cap stack = { { (uintptr_t)app->inbox } };

	/* The driver's DDC was the argument, or the result. Its address is 0. */
	for (size_t n = 0; n < 30; n++)
		CHECK(morello_equal(&dump->c[n], &null));
	CHECK_EQUAL(morello_base(&dump->c[30]), morello_base(&app->pcc));
	CHECK_EQUAL(morello_perms(&dump->c[30]), morello_perms(&app->pcc));
	for (size_t n = 0; n < 32; n++)
		CHECK_EQUAL(dump->v[n][0] | dump->v[n][1], 0);
	CHECK(morello_equal(&dump->cid, &null));
	CHECK(morello_equal(&dump->ctpidr, &null));
	CHECK(morello_equal(&dump->ddc, &app->ddc));
	CHECK(morello_equal(&dump->csp, &stack));
	CHECK_EQUAL(dump->fpcr | dump->fpsr | dump->nzcv, 0);
}

static void check_driver_has_only_its_own(const struct dump *dump)
{
	struct morello_cap ddc, bank;

	morello_get_ddc(&ddc);
	for (size_t n = 0; n < 31; n++)
		CHECK(!morello_tag(&dump->c[n]));
	for (size_t n = 0; n < 32; n++) {
		CHECK_EQUAL(dump->v[n][0], n >= 8 && n < 16 ? -1 : 0);
		CHECK_EQUAL(dump->v[n][1], 0);
	}
	CHECK(morello_equal(&dump->cid, &ddc));
	CHECK(morello_equal(&dump->ddc, &ddc));
	CHECK_EQUAL(dump->fpcr, DRIVERS_FPCR);

	morello_read_sysreg(&bank, MORELLO_RDDC_EL0);
	CHECK(morello_equal(&bank, &ddc));
	morello_read_sysreg(&bank, MORELLO_RCSP_EL0);
	CHECK(morello_equal(&bank, &ddc));
	morello_read_sysreg(&bank, MORELLO_RCTPIDR_EL0);
	CHECK(morello_equal(&bank, &ddc));
}

TEST(no_register_carries_anything_through_the_gate)
{
	static struct seen_by_service seen;
	static struct dump after;
	struct capio_compartment *app = capio_compartment_open(
		"/lib/compartments/registers", 0, serve_poisoned, &seen);
	struct morello_cap ddc;

	CHECK(app && capio_packet(app->inbox->loans, &seen, 1, CAPIO_READ));
	morello_get_ddc(&ddc);
	morello_write_sysreg(MORELLO_RDDC_EL0, &ddc);
	morello_write_sysreg(MORELLO_RCSP_EL0, &ddc);
	morello_write_sysreg(MORELLO_RCTPIDR_EL0, &ddc);

	/* The second call would find what the first had left. */
	for (int round = 0; round < 2; round++) {
		enter_poisoned(app, &after);
		check_application_sees_nothing(app, DUMP_AT_ENTRY);
		check_application_sees_nothing(app, DUMP_AFTER_ASK);
		check_driver_has_only_its_own(&after);
		CHECK_EQUAL(seen.fpcr, DRIVERS_FPCR);
		CHECK(morello_equal(&seen.cid, &ddc));
		CHECK(!morello_tag(&app->link) && !morello_tag(&app->packet));
	}
}
