/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Exception entry and return, and the routing of Morello's own exceptions.
 */
#include "qemu/osdep.h"
#include "explore/watch.h"
#include "system/counters.h"
#include "registers.h"

#define VECTOR_TABLE_SIZE 0x800

/* A CEN field: bit 0 lets its own level run, and both bits let EL0 run. */
static bool cen_allows(unsigned cen, bool el0)
{
    return el0 ? cen == 3 : cen & 1;
}

static bool cpacr_allows(CPUARMState *env, int el)
{
    return cen_allows(FIELD_EX64(env->cp15.cpacr_el1, CPACR_EL1, CEN), el == 0);
}

static int __attribute__((noinline)) trap_el_of_any_cpu(CPUARMState *env,
                                                        int el)
{
    bool under_el2 = el < 3 && arm_is_el2_enabled(env);
    uint64_t hcr = under_el2 ? arm_hcr_el2_eff(env) : 0;
    bool in_host = (hcr & HCR_E2H) && (hcr & HCR_TGE);
    uint64_t cptr = env->cp15.cptr_el[2];

    if (el < 2 && !in_host && !cpacr_allows(env, el)) {
        return hcr & HCR_TGE ? 2 : 1;
    }
    if (hcr & HCR_E2H) {
        if (!cen_allows(FIELD_EX64(cptr, CPTR_EL2, CEN), el == 0 && in_host)) {
            return 2;
        }
    } else if (under_el2 && FIELD_EX64(cptr, CPTR_EL2, TC)) {
        return 2;
    }
    if (arm_feature(env, ARM_FEATURE_EL3) &&
        !FIELD_EX64(env->cp15.cptr_el[3], CPTR_EL3, EC)) {
        return 3;
    }
    return 0;
}

/* CheckCapabilitiesEnabled(). Each exception and return asks several times. */
int morello_trap_el(CPUARMState *env, int el)
{
    if (arm_highest_el(env) == 1) {
        return !cpacr_allows(env, el);
    }
    return trap_el_of_any_cpu(env, el);
}

static bool capabilities_enabled(CPUARMState *env, int el)
{
    return morello_trap_el(env, el) == 0;
}

/* The lowest level that could do something about a capability. */
int morello_fault_el(CPUARMState *env)
{
    int el = MAX(arm_current_el(env), 1);

    if (el == 1 && (arm_hcr_el2_eff(env) & HCR_TGE) &&
        capabilities_enabled(env, 1)) {
        return 2;
    }
    while (el < arm_highest_el(env) &&
           (!capabilities_enabled(env, el) ||
            (el == 2 && !arm_is_el2_enabled(env)))) {
        el++;
    }
    return el;
}

static uint64_t *counter_of(int exception)
{
    switch (exception) {
    case EXCP_SWI:
        return &counters.system_calls;
    case EXCP_IRQ:
    case EXCP_FIQ:
    case EXCP_VIRQ:
    case EXCP_VFIQ:
        return &counters.interrupts;
    default:
        return NULL;
    }
}

uint64_t morello_take_exception(CPUARMState *env, int new_el, uint64_t offset)
{
    MorelloSysReg celr = MORELLO_CELR_EL1 + new_el - 1;
    Capability pcc = cap_set_value(morello_get_pcc(env), env->pc);
    Capability table = morello_get_sysreg(env, MORELLO_CVBAR_EL1 + new_el - 1);
    uint64_t vector = ROUND_DOWN(table.value, VECTOR_TABLE_SIZE) + offset;

    env->morello.integers_flag = 0;
    counters_event(counter_of(env_cpu(env)->exception_index));
    watch_interrupts_taken += env_cpu(env)->exception_index == EXCP_IRQ;
    if (capabilities_enabled(env, new_el)) {
        morello_set_sysreg(env, celr, pcc);
        morello_set_c64(env, morello_cctlr_el(env, new_el) & R_CCTLR_C64E_MASK);
        morello_set_pcc(env, cap_set_value(table, vector));
    } else {
        morello_set_sysreg(env, celr, cap_from_integer(env->pc));
        morello_set_pcc(env, cap_set_value(pcc, vector));
    }
    return env->pc;
}

static bool holds_only_integers(CPUMorelloState *m)
{
    static const uint8_t integers[MORELLO_CSP];

    return !memcmp(m->status, integers, sizeof(integers));
}

void morello_exception_return(CPUARMState *env, int old_el)
{
    Capability target = morello_get_sysreg(env, MORELLO_CELR_EL1 + old_el - 1);

    if (!capabilities_enabled(env, old_el)) {
        target = cap_set_value(morello_get_pcc(env), target.value);
    }
    if (!capabilities_enabled(env, arm_current_el(env))) {
        morello_set_c64(env, false);
    }
    target.tag &= morello_has_system_access(env) && cap_bounds(target).valid;
    morello_set_pcc(env, target);

    /* A kernel meets capabilities all the time, and would be translated twice. */
    if (arm_current_el(env) == 0 && holds_only_integers(&env->morello)) {
        env->morello.integers_flag = R_MORELLO_TB_INTEGERS_MASK;
    }
}
