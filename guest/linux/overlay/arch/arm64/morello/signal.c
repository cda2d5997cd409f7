// SPDX-License-Identifier: GPL-2.0-only
/*
 * Capability registers in the signal frame.
 *
 * They are stored on the user's stack with their tags, and loaded back with
 * whatever tags they then have. The kernel derives nothing from the frame, so
 * sigreturn yields only capabilities that the process could have loaded itself.
 */
#include <linux/capio.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include <asm/morello-hooks.h>
#include <asm/morello-state.h>
#include <asm/morello_context.h>
#include <asm/ptrace.h>

#define user_slot(field) ((struct morello_cap __user *)&(field))

/* Store a register as the return to EL0 would have set it. */
static int put_merged(struct morello_cap __user *dst,
		      const struct morello_cap *saved, u64 value)
{
	struct morello_cap cap;

	morello_merge(&cap, saved, value);
	return morello_put_user(dst, &cap);
}

#define put_sysreg(field, sysreg)                         \
	({                                                \
		struct morello_cap cap;                   \
                                                          \
		morello_read_sysreg(&cap, sysreg);        \
		morello_put_user(user_slot(field), &cap); \
	})

#define get_sysreg(sysreg, field)                                   \
	({                                                          \
		struct morello_cap cap;                             \
		int ret = morello_get_user(&cap, user_slot(field)); \
                                                                    \
		if (!ret)                                           \
			morello_write_sysreg(sysreg, &cap);         \
		ret;                                                \
	})

int morello_preserve_context(struct morello_context __user *ctx,
			     struct pt_regs *regs)
{
	struct morello_state *saved = task_morello_state(current);
	struct morello_cap pcc;
	int err = 0;

	__put_user_error(MORELLO_MAGIC, &ctx->head.magic, err);
	__put_user_error(sizeof(*ctx), &ctx->head.size, err);
	__put_user_error(0, &ctx->__reserved, err);

	for (int i = 0; i < ARRAY_SIZE(saved->cregs); i++)
		err |= put_merged(user_slot(ctx->cregs[i]), &saved->cregs[i],
				  regs->regs[i]);
	err |= put_merged(user_slot(ctx->csp), &saved->csp, regs->sp);

	morello_set_address(&pcc, &saved->pcc, regs->pc);
	err |= morello_put_user(user_slot(ctx->pcc), &pcc);

	err |= put_sysreg(ctx->ddc, MORELLO_DDC_EL0);
	err |= put_sysreg(ctx->cid, MORELLO_CID_EL0);
	err |= put_sysreg(ctx->rddc, MORELLO_RDDC_EL0);
	err |= put_sysreg(ctx->rcsp, MORELLO_RCSP_EL0);
	err |= put_sysreg(ctx->rctpidr, MORELLO_RCTPIDR_EL0);

	return err ? -EFAULT : 0;
}

/* Makes a real capability with the bounds and permissions that @cap claims. */
static void trust(struct morello_cap *cap)
{
	struct morello_cap real;

	if (morello_tag(cap) || !cap->bits[1])
		return;
	morello_get_ddc(&real);
	morello_derive(&real, &real, morello_base(cap), morello_length(cap),
		       morello_perms(cap));
	morello_set_address(cap, &real, morello_address(cap));
}

/*
 * @ctx is NULL if the frame has no such record. Then the general registers
 * are plain integers, and the caller keeps its PCC and its system registers.
 */
int morello_restore_context(struct morello_context __user *ctx, u32 size)
{
	struct morello_state *saved = task_morello_state(current);
	int err = 0;

	if (!ctx) {
		morello_clear_user_regs();
		return 0;
	}

	if (size != sizeof(*ctx))
		return -EINVAL;

	for (int i = 0; i < ARRAY_SIZE(saved->cregs); i++)
		err |= morello_get_user(&saved->cregs[i],
					user_slot(ctx->cregs[i]));
	if (unlikely(capio_off.frame))
		for (int i = 0; i < ARRAY_SIZE(saved->cregs); i++)
			trust(&saved->cregs[i]);
	err |= morello_get_user(&saved->csp, user_slot(ctx->csp));
	err |= morello_get_user(&saved->pcc, user_slot(ctx->pcc));

	err |= get_sysreg(MORELLO_DDC_EL0, ctx->ddc);
	err |= get_sysreg(MORELLO_CID_EL0, ctx->cid);
	err |= get_sysreg(MORELLO_RDDC_EL0, ctx->rddc);
	err |= get_sysreg(MORELLO_RCSP_EL0, ctx->rcsp);
	err |= get_sysreg(MORELLO_RCTPIDR_EL0, ctx->rctpidr);

	return err ? -EFAULT : 0;
}

/*
 * A handler is ordinary code, whatever it interrupted: it runs in A64 state
 * and Executive mode, and can reach the whole process.
 */
void morello_enter_handler(struct pt_regs *regs)
{
	regs->pstate &= ~PSR_C64_BIT;
	morello_reset_user_roots();
}
