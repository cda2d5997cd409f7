// SPDX-License-Identifier: GPL-2.0-only
/* Capability registers across exec, fork and context switch. */
#include <linux/capio.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include <asm/morello-hooks.h>
#include <asm/morello-state.h>

#include "roots.h"

void morello_clear_user_regs(void)
{
	struct morello_state *state = task_morello_state(current);

	memset(state->cregs, 0, sizeof(state->cregs));
	morello_clear(&state->csp);
}

void morello_reset_user_roots(void)
{
	morello_copy(&task_morello_state(current)->pcc, &morello_user_pcc);
	morello_write_sysreg(MORELLO_DDC_EL0, &morello_user_ddc);
}

/* Its address is 0, as is every integer register of a new program. */
static void leave_root_in_registers(void)
{
	struct morello_cap *root = &task_morello_state(current)->cregs[9];

	morello_get_ddc(root);
	morello_write_sysreg(MORELLO_CID_EL0, root);
	morello_write_sysreg(MORELLO_RDDC_EL0, root);
}

/* flush_thread() has already cleared CTPIDR_EL0. */
void morello_start_thread(void)
{
	static const struct morello_cap null;

	morello_write_sysreg(MORELLO_CID_EL0, &null);
	morello_write_sysreg(MORELLO_RDDC_EL0, &null);
	morello_write_sysreg(MORELLO_RCSP_EL0, &null);
	morello_write_sysreg(MORELLO_RCTPIDR_EL0, &null);
	morello_clear(&task_morello_state(current)->altstack);
	morello_clear(&task_morello_state(current)->robust_list);
	morello_clear_user_regs();
	morello_reset_user_roots();
	if (unlikely(capio_off.registers))
		leave_root_in_registers();
}

/* Store this CPU's EL0 registers in @task. */
void morello_thread_save(struct task_struct *task)
{
	struct morello_state *state = task_morello_state(task);

	morello_read_sysreg(&state->ddc, MORELLO_DDC_EL0);
	morello_read_sysreg(&state->cid, MORELLO_CID_EL0);
	morello_read_sysreg(&state->rddc, MORELLO_RDDC_EL0);
	morello_read_sysreg(&state->rcsp, MORELLO_RCSP_EL0);
	morello_read_sysreg(&state->rctpidr, MORELLO_RCTPIDR_EL0);
	morello_read_sysreg(&state->ctpidr, MORELLO_CTPIDR_EL0);
}

void morello_seal_links(bool seal)
{
	write_sysreg_s(CCTLR_PERMVCT | (seal ? CCTLR_SBL : 0), SYS_CCTLR_EL0);
}

/* Follows tls_thread_switch(), which writes both thread pointers as integers. */
void morello_thread_restore(struct task_struct *task)
{
	struct morello_state *state = task_morello_state(task);
	bool purecap = test_tsk_thread_flag(task, TIF_PURECAP);

	if (purecap != is_purecap_task())
		morello_seal_links(purecap);

	morello_write_sysreg(MORELLO_DDC_EL0, &state->ddc);
	morello_write_sysreg(MORELLO_CID_EL0, &state->cid);
	morello_write_sysreg(MORELLO_RDDC_EL0, &state->rddc);
	morello_write_sysreg(MORELLO_RCSP_EL0, &state->rcsp);
	morello_write_sysreg(MORELLO_RCTPIDR_EL0, &state->rctpidr);

	/* CLONE_SETTLS or ptrace may have replaced the integer. */
	if (morello_address(&state->ctpidr) == task->thread.uw.tp_value)
		morello_write_sysreg(MORELLO_CTPIDR_EL0, &state->ctpidr);
}

void morello_copy_thread(struct task_struct *child)
{
	struct morello_state *to = task_morello_state(child);
	struct morello_state *from = task_morello_state(current);

	for (int i = 0; i < ARRAY_SIZE(to->cregs); i++)
		morello_copy(&to->cregs[i], &from->cregs[i]);
	morello_copy(&to->csp, &from->csp);
	morello_copy(&to->pcc, &from->pcc);
	morello_copy(&to->altstack, &from->altstack);

	morello_thread_save(child);

	/* The caller is in clone(flags, stack, parent_tid, tls, child_tid). */
	if (is_purecap_task()) {
		const u64 *arguments = current_pt_regs()->regs;

		if (arguments[1])
			morello_copy(&to->csp, &from->cregs[1]);
		if (arguments[0] & CLONE_SETTLS)
			morello_copy(&to->ctpidr, &from->cregs[3]);
	}
}
