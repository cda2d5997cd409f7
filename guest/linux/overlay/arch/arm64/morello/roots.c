// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every capability that user space ever holds descends from one of these
 * roots, which are cut once from the kernel's all-powerful DDC.
 */
#include <linux/cache.h>
#include <linux/capio.h>
#include <linux/errno.h>
#include <linux/export.h>
#include <linux/init.h>
#include <linux/panic.h>

#include <asm/processor.h>

#include "roots.h"

#define WINDOW_PERMS \
	(MORELLO_PERM_GLOBAL | MORELLO_PERM_LOAD | MORELLO_PERM_STORE)
#define SEALER_PERMS \
	(MORELLO_PERM_GLOBAL | MORELLO_PERM_SEAL | MORELLO_PERM_UNSEAL)

struct morello_cap morello_user_ddc __ro_after_init;
struct morello_cap morello_user_pcc __ro_after_init;
struct morello_cap morello_purecap_root __ro_after_init;
struct morello_cap morello_window_root __ro_after_init;
static struct morello_cap sealing_root __ro_after_init;

bool morello_any_sealer(struct morello_cap *sealer, u32 otype)
{
	return morello_derive(sealer, &sealing_root, otype, 1, SEALER_PERMS);
}

int morello_get_sealer(struct morello_cap *sealer, u32 otype)
{
	if (otype < MORELLO_OTYPE_FIRST || !morello_any_sealer(sealer, otype))
		return -EINVAL;

	return 0;
}
EXPORT_SYMBOL_GPL(morello_get_sealer);

static void __init make_root(struct morello_cap *root, u64 base, u64 end,
			     u32 perms)
{
	morello_get_ddc(root);
	if (!morello_derive(root, root, base, end - base, perms) ||
	    morello_perms(root) != perms)
		panic("Morello: DDC does not cover [%#llx, %#llx) with permissions %#x",
		      base, end, perms);
}

static int __init morello_roots_init(void)
{
	u32 ddc_perms =
		MORELLO_DATA_PERMS | (capio_off.key ? MORELLO_PERM_UNSEAL : 0);

	make_root(&morello_user_ddc, 0, TASK_SIZE_MAX, ddc_perms);
	make_root(&morello_user_pcc, 0, TASK_SIZE_MAX, MORELLO_CODE_PERMS);
	make_root(&morello_purecap_root, 0, TASK_SIZE_MAX,
		  MORELLO_DATA_PERMS | MORELLO_CODE_PERMS | MORELLO_PERM_VMEM);
	make_root(&morello_window_root, TASK_SIZE_MAX, BIT(VA_BITS),
		  WINDOW_PERMS);
	make_root(&sealing_root, 0, MORELLO_OTYPE_LAST + 1, SEALER_PERMS);

	return 0;
}
early_initcall(morello_roots_init);
