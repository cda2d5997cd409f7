// SPDX-License-Identifier: BSD-2-Clause
/* Editing a signal frame makes no capability. */
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include <capio/signal-frame.h>

#include "hold.h"

#define PSTATE_EL1H	  0x5
#define PSTATE_IRQ_MASKED 0x80

typedef void edit_fn(mcontext_t *frame, struct morello_record *record);

static edit_fn *edit;
static struct hold *hold;

static void edit_frame(int signal, siginfo_t *info, void *context)
{
	mcontext_t *frame = &((ucontext_t *)context)->uc_mcontext;
	struct morello_record *record = morello_find_record(frame);

	CHECK(record);
	CHECK_EQUAL(record->size, sizeof(*record));

	frame->pc += 4;
	edit(frame, record);
}

static void return_through(edit_fn *how)
{
	edit = how;
	hold = hold_prepare(1);
	on_signal(SIGTRAP, edit_frame, 0);
	hold_across_trap(&hold->regs);
}

static void exit_with_code(int signal, siginfo_t *info, void *context)
{
	_exit(info->si_code);
}

/* Returns 0 if the edited frame resumed, or else the si_code that ended it. */
static int outcome_of(edit_fn *how)
{
	pid_t child = fork();

	if (!child) {
		on_signal(SIGSEGV, exit_with_code, 0);
		return_through(how);
		_exit(0);
	}
	return wait_for(child);
}

static void swap_in_own_capability(mcontext_t *frame,
				   struct morello_record *record)
{
	CHECK_CAP(&record->c[5], &hold->expected.c[5]);
	make_sample(&record->c[5], 1000);
	frame->regs[5] = morello_address(&record->c[5]);
}

TEST(frame_accepts_a_capability_that_the_process_holds)
{
	return_through(swap_in_own_capability);
	make_sample(&hold->expected.c[5], 1000);
	hold_check(hold);
}

static void move_integer(mcontext_t *frame, struct morello_record *record)
{
	frame->regs[5]++;
}

TEST(frame_with_an_edited_integer_gives_an_integer)
{
	return_through(move_integer);
	hold_expect_integer(hold, 5, morello_address(&hold->expected.c[5]) + 1);
	hold_check(hold);
}

/* Every permission, and the bounds of the whole address space. */
static void forge(struct morello_cap *cap)
{
	cap->bits[1] = 0xffffc00000010005;
}

static void forge_register(mcontext_t *frame, struct morello_record *record)
{
	forge(&record->c[5]);
}

TEST(frame_with_edited_bounds_gives_no_tag)
{
	return_through(forge_register);
	CHECK_EQUAL(morello_perms(&hold->regs.c[5]), MORELLO_PERM_ALL);
	CHECK(!morello_tag(&hold->regs.c[5]));
	forge(&hold->expected.c[5]);
	hold_check(hold);
}

static void forge_other_registers(mcontext_t *frame,
				  struct morello_record *record)
{
	forge(&record->csp);
	forge(&record->cid);
	forge(&record->rddc);
	forge(&record->rcsp);
	forge(&record->rctpidr);
}

TEST(frame_with_forged_system_registers_gives_no_tag)
{
	struct morello_cap caps[5];

	return_through(forge_other_registers);
	morello_read_sysreg(&caps[0], MORELLO_CID_EL0);
	morello_read_sysreg(&caps[1], MORELLO_RDDC_EL0);
	morello_read_sysreg(&caps[2], MORELLO_RCSP_EL0);
	morello_read_sysreg(&caps[3], MORELLO_RCTPIDR_EL0);
	morello_copy(&caps[4], &hold->regs.csp);
	for (size_t i = 0; i < ARRAY_SIZE(caps); i++) {
		CHECK_EQUAL(morello_perms(&caps[i]), MORELLO_PERM_ALL);
		CHECK(!morello_tag(&caps[i]));
	}
}

static void leave_alone(mcontext_t *frame, struct morello_record *record)
{
}

static void forge_pcc(mcontext_t *frame, struct morello_record *record)
{
	forge(&record->pcc);
}

static void forge_ddc(mcontext_t *frame, struct morello_record *record)
{
	forge(&record->ddc);
}

TEST(frame_with_a_forged_pcc_or_ddc_faults)
{
	CHECK_EQUAL(outcome_of(leave_alone), 0);
	CHECK_EQUAL(outcome_of(forge_pcc), SEGV_CAPTAGERR);
	CHECK_EQUAL(outcome_of(forge_ddc), SEGV_CAPTAGERR);
}

static void seal_pcc(mcontext_t *frame, struct morello_record *record)
{
	seal_as_sentry(&record->pcc);
}

static void seal_pcc_in_place(mcontext_t *frame, struct morello_record *record)
{
	morello_set_address(&record->pcc, &record->pcc, frame->pc);
	seal_pcc(frame, record);
}

static void narrow_pcc(mcontext_t *frame, struct morello_record *record)
{
	morello_set_bounds(&record->pcc, &record->pcc, 4);
}

TEST(frame_pc_cannot_enter_a_sentry_or_leave_its_bounds)
{
	CHECK_EQUAL(outcome_of(leave_alone), 0);
	CHECK_EQUAL(outcome_of(seal_pcc), SEGV_CAPTAGERR);
	CHECK_EQUAL(outcome_of(seal_pcc_in_place), SEGV_CAPTAGERR);
	CHECK_EQUAL(outcome_of(narrow_pcc), SEGV_CAPBOUNDSERR);
}

static void set_flags(mcontext_t *frame, struct morello_record *record)
{
	frame->pstate |= 0xfU << 28;
}

static void ask_for_el1(mcontext_t *frame, struct morello_record *record)
{
	frame->pstate |= PSTATE_EL1H;
}

static void mask_interrupts(mcontext_t *frame, struct morello_record *record)
{
	frame->pstate |= PSTATE_IRQ_MASKED;
}

static void cut_record(mcontext_t *frame, struct morello_record *record)
{
	record->size -= 16;
	memset((void *)record + record->size, 0, 16);
}

/* Linux reports a bad frame as a fault at its address. */
TEST(frame_with_privileged_pstate_or_a_short_record_is_refused)
{
	CHECK_EQUAL(outcome_of(set_flags), 0);
	CHECK_EQUAL(outcome_of(ask_for_el1), SEGV_ACCERR);
	CHECK_EQUAL(outcome_of(mask_interrupts), SEGV_ACCERR);
	CHECK_EQUAL(outcome_of(cut_record), SEGV_ACCERR);
}

static void drop_record(mcontext_t *frame, struct morello_record *record)
{
	record->magic = record->size = 0;
}

TEST(frame_without_the_record_gives_integers)
{
	return_through(drop_record);
	for (int n = 0; n < 31; n++) {
		CHECK(!morello_tag(&hold->regs.c[n]));
		CHECK_EQUAL(morello_address(&hold->regs.c[n]),
			    morello_address(&hold->expected.c[n]));
	}
	CHECK(!morello_tag(&hold->regs.csp));
}
