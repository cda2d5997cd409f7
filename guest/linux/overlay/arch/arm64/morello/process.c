// SPDX-License-Identifier: GPL-2.0-only
/* Capability registers across exec, fork and context switch. */
#include <linux/sched.h>
#include <linux/sched/task_stack.h>

#include <asm/ptrace.h>

#include "roots.h"

/* Give the current task the PCC and DDC that its process began with. */
void morello_reset_user_roots(struct pt_regs *regs)
{
	morello_copy(morello_slot(regs->morello.pcc), &morello_user_pcc);
	morello_write_sysreg(MORELLO_DDC_EL0, &morello_user_ddc);
}

/* @regs has just been zeroed, and flush_thread() has cleared CTPIDR_EL0. */
void morello_start_thread(struct pt_regs *regs)
{
	static const struct morello_cap null;

	morello_write_sysreg(MORELLO_CID_EL0, &null);
	morello_write_sysreg(MORELLO_RDDC_EL0, &null);
	morello_write_sysreg(MORELLO_RCSP_EL0, &null);
	morello_write_sysreg(MORELLO_RCTPIDR_EL0, &null);
	morello_reset_user_roots(regs);
}

/* Store this CPU's EL0 registers in @task. */
void morello_thread_save(struct task_struct *task)
{
	struct morello_thread *t = &task->thread.morello;

	morello_read_sysreg(morello_slot(t->ddc), MORELLO_DDC_EL0);
	morello_read_sysreg(morello_slot(t->cid), MORELLO_CID_EL0);
	morello_read_sysreg(morello_slot(t->rddc), MORELLO_RDDC_EL0);
	morello_read_sysreg(morello_slot(t->rcsp), MORELLO_RCSP_EL0);
	morello_read_sysreg(morello_slot(t->rctpidr), MORELLO_RCTPIDR_EL0);
	morello_read_sysreg(morello_slot(t->ctpidr), MORELLO_CTPIDR_EL0);
}

/* Follows tls_thread_switch(), which writes both thread pointers as integers. */
void morello_thread_restore(struct task_struct *task)
{
	struct morello_thread *t = &task->thread.morello;

	morello_write_sysreg(MORELLO_DDC_EL0, morello_slot(t->ddc));
	morello_write_sysreg(MORELLO_CID_EL0, morello_slot(t->cid));
	morello_write_sysreg(MORELLO_RDDC_EL0, morello_slot(t->rddc));
	morello_write_sysreg(MORELLO_RCSP_EL0, morello_slot(t->rcsp));
	morello_write_sysreg(MORELLO_RCTPIDR_EL0, morello_slot(t->rctpidr));

	/* CLONE_SETTLS or ptrace may have replaced the integer. */
	if (morello_address(morello_slot(t->ctpidr)) ==
	    task->thread.uw.tp_value)
		morello_write_sysreg(MORELLO_CTPIDR_EL0,
				     morello_slot(t->ctpidr));
}

/* The structure assignments that made @child dropped the tags. */
void morello_copy_thread(struct task_struct *child)
{
	struct morello_regs *to = &task_pt_regs(child)->morello;
	struct morello_regs *from = &task_pt_regs(current)->morello;

	for (int i = 0; i < ARRAY_SIZE(to->cregs); i++)
		morello_copy(morello_slot(to->cregs[i]),
			     morello_slot(from->cregs[i]));
	morello_copy(morello_slot(to->csp), morello_slot(from->csp));
	morello_copy(morello_slot(to->pcc), morello_slot(from->pcc));

	morello_thread_save(child);
}
