// SPDX-License-Identifier: BSD-2-Clause
/* Preparing and checking the registers that hold.S holds. */
#include <sys/mman.h>

#include "hold.h"

static void read_sysregs(struct morello_cap *caps)
{
	morello_read_sysreg(&caps[HOLD_DDC], MORELLO_DDC);
	morello_read_sysreg(&caps[HOLD_CTPIDR], MORELLO_CTPIDR_EL0);
	morello_read_sysreg(&caps[HOLD_CID], MORELLO_CID_EL0);
	morello_read_sysreg(&caps[HOLD_RDDC], MORELLO_RDDC_EL0);
	morello_read_sysreg(&caps[HOLD_RCSP], MORELLO_RCSP_EL0);
	morello_read_sysreg(&caps[HOLD_RCTPIDR], MORELLO_RCTPIDR_EL0);
}

/* DDC and the thread pointer must go on working for the C code around us. */
static void set_sysregs(struct morello_cap *caps, unsigned int seed)
{
	morello_get_ddc(&caps[HOLD_DDC]);
	morello_set_address(&caps[HOLD_DDC], &caps[HOLD_DDC], 1 + seed);
	make_cap(&caps[HOLD_CTPIDR], __builtin_thread_pointer(), 1 + seed);
	for (int i = HOLD_CID; i < HOLD_SYSREGS; i++)
		make_sample(&caps[i], 64 * seed + 32 + i);

	morello_write_sysreg(MORELLO_DDC, &caps[HOLD_DDC]);
	morello_write_sysreg(MORELLO_CTPIDR_EL0, &caps[HOLD_CTPIDR]);
	morello_write_sysreg(MORELLO_CID_EL0, &caps[HOLD_CID]);
	morello_write_sysreg(MORELLO_RDDC_EL0, &caps[HOLD_RDDC]);
	morello_write_sysreg(MORELLO_RCSP_EL0, &caps[HOLD_RCSP]);
	morello_write_sysreg(MORELLO_RCTPIDR_EL0, &caps[HOLD_RCTPIDR]);
}

struct hold *hold_prepare(unsigned int seed)
{
	struct hold *hold =
		map_pages(sizeof(*hold) / PAGE + 1, MAP_PRIVATE, -1);

	for (int n = 0; n < 31; n++) {
		make_sample(&hold->regs.c[n], 64 * seed + n);
		morello_copy(&hold->expected.c[n], &hold->regs.c[n]);
	}
	make_cap(&hold->regs.csp, &hold->regs, sizeof(hold->regs));
	morello_copy(&hold->expected.csp, &hold->regs.csp);
	set_sysregs(hold->sysregs, seed);
	return hold;
}

void hold_set(struct hold *hold, int n, uint64_t value)
{
	make_cap(&hold->regs.c[n], (void *)value, 1);
	morello_copy(&hold->expected.c[n], &hold->regs.c[n]);
}

void hold_expect_integer(struct hold *hold, int n, uint64_t value)
{
	hold->expected.c[n] = (struct morello_cap){ { value, 0 } };
}

void hold_check(const struct hold *hold)
{
	struct morello_cap sysregs[HOLD_SYSREGS];

	for (int n = 0; n < 31; n++) {
		const struct morello_cap *actual = &hold->regs.c[n];
		const struct morello_cap *expected = &hold->expected.c[n];

		if (!morello_equal(actual, expected))
			test_fail(
				__FILE__, __LINE__,
				"c%d is %d:%016lx:%016lx, expected %d:%016lx:%016lx",
				n, morello_tag(actual), actual->bits[1],
				actual->bits[0], morello_tag(expected),
				expected->bits[1], expected->bits[0]);
	}
	CHECK_CAP(&hold->regs.csp, &hold->expected.csp);

	read_sysregs(sysregs);
	CHECK_CAP(&sysregs[HOLD_DDC], &hold->sysregs[HOLD_DDC]);
	CHECK_CAP(&sysregs[HOLD_CTPIDR], &hold->sysregs[HOLD_CTPIDR]);
	CHECK_CAP(&sysregs[HOLD_CID], &hold->sysregs[HOLD_CID]);
	CHECK_CAP(&sysregs[HOLD_RDDC], &hold->sysregs[HOLD_RDDC]);
	CHECK_CAP(&sysregs[HOLD_RCSP], &hold->sysregs[HOLD_RCSP]);
	CHECK_CAP(&sysregs[HOLD_RCTPIDR], &hold->sysregs[HOLD_RCTPIDR]);
}
