// SPDX-License-Identifier: GPL-2.0-only
/* Capabilities that the kernel keeps for a process. See struct purecap_saved. */
#include <linux/atomic.h>
#include <linux/mm_types.h>
#include <linux/string.h>

#include "internal.h"

#define MORELLO_BUILD(cd, cn, cm) MORELLO_INSN3(0xc2c00400, cd, cn, cm)

/* Advances whenever an address space is made. */
static atomic64_t clock;

void purecap_save(struct purecap_saved *saved, const struct morello_cap *cap)
{
	*saved = (struct purecap_saved){ { cap->bits[0], cap->bits[1] },
					 morello_tag(cap) };
}

/* BUILD needs no right to set tags, which firmware may withhold. It unseals. */
static void rebuild(struct morello_cap *cap)
{
	u32 otype = morello_type(cap);
	struct morello_cap sealer;
	u64 bits, root;

	/* clang-format off */
	asm volatile(MORELLO_LDR(%0, %3, 0) MORELLO_MRS(%1, MORELLO_DDC)
		     MORELLO_BUILD(%0, %0, %1) MORELLO_STR(%0, %3, 0)
		     : "=&r"(bits), "=&r"(root), "+m"(*cap) : "r"(cap));
	/* clang-format on */
	if (otype != MORELLO_OTYPE_UNSEALED) {
		morello_any_sealer(&sealer, otype);
		morello_seal(cap, cap, &sealer);
	}
}

void purecap_restore(struct morello_cap *cap, const struct purecap_saved *saved,
		     u64 value)
{
	bool same = saved->bits[0] == value;

	morello_set_bits(cap, value, same ? saved->bits[1] : 0);
	if (same && saved->tag)
		rebuild(cap);
}

/* A fork has copied the parent's lineage to @mm. After exec it is zero. */
void purecap_init_context(struct mm_struct *mm)
{
	struct purecap_lineage *lineage = &mm->context.lineage;

	memmove(&lineage->births[1], &lineage->births[0],
		sizeof(lineage->births) - sizeof(lineage->births[0]));
	lineage->births[0] = atomic64_inc_return(&clock);
}

void purecap_lend(struct purecap_loan *loan, const struct morello_cap *cap)
{
	purecap_save(&loan->cap, cap);
	loan->lender = current->mm->context.lineage.births[0];
	loan->time = atomic64_read(&clock);
}

/* Whether the caller is the lender, or was forked from it after the loan. */
static bool is_owed(const struct purecap_loan *loan)
{
	const struct purecap_lineage *lineage = &current->mm->context.lineage;

	for (int i = 0; i < ARRAY_SIZE(lineage->births); i++)
		if (lineage->births[i] == loan->lender)
			return !i || loan->time < lineage->births[i - 1];
	return false;
}

void purecap_repay(struct morello_cap *cap, const struct purecap_loan *loan,
		   u64 value)
{
	struct purecap_saved saved = loan->cap;

	saved.tag &= is_owed(loan);
	purecap_restore(cap, &saved, value);
}
