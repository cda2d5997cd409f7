/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading and writing Morello's registers.
 */
#include "qemu/osdep.h"
#include "registers.h"

/* clang-format off */
const char *const morello_reg_names[MORELLO_NUM_REGS] = {
    "c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7",
    "c8", "c9", "c10", "c11", "c12", "c13", "c14", "c15",
    "c16", "c17", "c18", "c19", "c20", "c21", "c22", "c23",
    "c24", "c25", "c26", "c27", "c28", "c29", "c30", "csp",
    "ddc", "pcc", "czr",
};

const char *const morello_sysreg_names[MORELLO_NUM_SYSREGS] = {
    "celr_el1", "celr_el2", "celr_el3",
    "cvbar_el1", "cvbar_el2", "cvbar_el3",
    "csp_el0", "csp_el1", "csp_el2", "csp_el3",
    "ddc_el0", "ddc_el1", "ddc_el2", "ddc_el3",
    "ctpidr_el0", "ctpidr_el1", "ctpidr_el2", "ctpidr_el3",
    "ctpidrro_el0", "rcsp_el0", "rddc_el0", "rctpidr_el0", "cid_el0",
    "cctlr_el0", "cctlr_el1", "cctlr_el2", "cctlr_el3",
    "chcr_el2", "cscr_el3",
};
/* clang-format on */

void morello_set(CPUARMState *env, int reg, Capability c)
{
    morello_set_inline(env, reg, c);
}

Capability morello_get_pcc(CPUARMState *env)
{
    CPUMorelloState *m = &env->morello;
    Capability pcc = {
        .value = m->pcc_entry,
        .meta = m->meta[MORELLO_PCC],
        .tag = m->status[MORELLO_PCC] & MORELLO_REG_TAG,
    };

    if (morello_at_pcc_edge(env) && env->pc != pcc.value) {
        return cap_set_value(pcc, env->pc);
    }
    pcc.value = env->pc;
    return pcc;
}

/* BranchAddr(): where the top byte is ignored, a branch also drops it. */
static uint64_t branch_address(CPUARMState *env, uint64_t addr)
{
    ARMMMUIdx mmu_idx;
    int tbi;

    if (addr >> 55 == 0 ||
        (addr == cap_without_flags(addr) && arm_current_el(env) < 2)) {
        return addr;
    }
    mmu_idx = arm_mmu_idx(env);
    tbi = aa64_va_parameter_tbi(regime_tcr(env, mmu_idx), mmu_idx);
    if (!extract32(tbi, extract64(addr, 55, 1), 1)) {
        return addr;
    }
    return regime_has_2_ranges(mmu_idx) ? sextract64(addr, 0, 56) :
                                          extract64(addr, 0, 56);
}

void morello_set_pcc(CPUARMState *env, Capability target)
{
    CPUMorelloState *m = &env->morello;
    __uint128_t start, end;

    target.tag &= !cap_is_sealed(target);
    target.value = branch_address(env, target.value);
    morello_decode(m, MORELLO_PCC, target);
    env->pc = m->pcc_entry = target.value;

    start = ROUND_UP((__uint128_t)m->base[MORELLO_PCC], TARGET_PAGE_SIZE);
    end = (__uint128_t)m->base[MORELLO_PCC] + m->last[MORELLO_PCC] + 1;
    m->pcc_pages_start = start;
    m->pcc_pages_size = 0;
    if ((m->status[MORELLO_PCC] & MORELLO_REG_CAN_EXECUTE) && start < end) {
        m->pcc_pages_size = MIN(end - start, UINT64_MAX) & TARGET_PAGE_MASK;
    }
}

size_t morello_sysreg_offset(MorelloSysReg reg)
{
    switch ((int)reg) {
    case MORELLO_CELR_EL1 ... MORELLO_CELR_EL1 + 2:
        return offsetof(CPUARMState, elr_el[1 + reg - MORELLO_CELR_EL1]);
    case MORELLO_CVBAR_EL1 ... MORELLO_CVBAR_EL1 + 2:
        return offsetof(CPUARMState, cp15.vbar_el[1 + reg - MORELLO_CVBAR_EL1]);
    case MORELLO_CSP_EL0 ... MORELLO_CSP_EL0 + 3:
        return offsetof(CPUARMState, sp_el[reg - MORELLO_CSP_EL0]);
    case MORELLO_CTPIDR_EL0 ... MORELLO_CTPIDR_EL0 + 3:
        return offsetof(CPUARMState, cp15.tpidr_el[reg - MORELLO_CTPIDR_EL0]);
    case MORELLO_CTPIDRRO_EL0:
        return offsetof(CPUARMState, cp15.tpidrro_el[0]);
    case MORELLO_CID_EL0:
        return offsetof(CPUARMState, scxtnum_el[0]);
    default:
        return offsetof(CPUARMState, morello.sys[reg].value);
    }
}

static uint64_t *sysreg_value(CPUARMState *env, MorelloSysReg reg)
{
    return (void *)env + morello_sysreg_offset(reg);
}

Capability morello_get_sysreg(CPUARMState *env, MorelloSysReg reg)
{
    Capability c = env->morello.sys[reg];

    c.value = *sysreg_value(env, reg);
    return c;
}

void morello_set_sysreg(CPUARMState *env, MorelloSysReg reg, Capability c)
{
    env->morello.sys[reg] = c;
    *sysreg_value(env, reg) = c.value;
}

static MorelloSysReg csp_bank(CPUARMState *env, int el)
{
    if (morello_is_restricted(env)) {
        return MORELLO_RCSP_EL0;
    }
    return MORELLO_CSP_EL0 + (env->pstate & PSTATE_SP ? el : 0);
}

void morello_save_banked(CPUARMState *env, int el)
{
    morello_set_sysreg(env, csp_bank(env, el), morello_get(env, MORELLO_CSP));
}

/* DDC is written through to its bank, so it never needs saving. */
void morello_restore_banked(CPUARMState *env, int el)
{
    Capability ddc = env->morello.sys[morello_ddc_bank(
        morello_is_restricted(env), env->pstate & PSTATE_SP, el)];

    morello_set(env, MORELLO_CSP, morello_get_sysreg(env, csp_bank(env, el)));
    morello_decode(&env->morello, MORELLO_DDC, ddc);
    env->morello.ddc_value = ddc.value;
}

bool morello_may_set_tags(CPUARMState *env)
{
    Capability *sys = env->morello.sys;
    int el = arm_current_el(env);

    if (el < 2 && arm_is_el2_enabled(env) &&
        (sys[MORELLO_CHCR_EL2].value & MORELLO_SETTAG_DISABLED)) {
        return false;
    }
    if (el < 3 && (sys[MORELLO_CSCR_EL3].value & MORELLO_SETTAG_DISABLED)) {
        return false;
    }
    return morello_has_system_access(env);
}
