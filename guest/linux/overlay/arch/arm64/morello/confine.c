// SPDX-License-Identifier: GPL-2.0-only
/* See <asm/morello-confine.h>. */
#include <linux/export.h>

#include <asm/morello-confine.h>

void morello_confine(void)
{
	set_bit(MMCF_CONFINED_BIT, &current->mm->context.flags);
}
EXPORT_SYMBOL_GPL(morello_confine);
