/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The Morello CPU: its identity, reset, translation flags and migration.
 */
#include "qemu/osdep.h"
#include "migration/vmstate.h"
#include "system/ram-tags.h"
#include "debug.h"

/* A direct branch moves up to 128 MiB; at this exponent 512 MiB are safe. */
#define EXPONENT_BEYOND_BRANCHES 16

static TagSummary summarise(TaggedWord word)
{
    return morello_summarise((Capability){ word.lo, word.hi, true });
}

/* Morello is a Neoverse N1 with capabilities and without AArch32. */
void morello_init_cpu(ARMCPU *cpu)
{
    ARMISARegisters *id = &cpu->isar;

    cpu->dtb_compatible = "arm,rainier";
    cpu->midr = 0x3f0f4120;
    id->id_aa64pfr0 = FIELD_DP64(id->id_aa64pfr0, ID_AA64PFR0, EL0, 1);
    /* For SCXTNUM_ELx, one of which is the low half of CID_EL0. */
    id->id_aa64pfr0 = FIELD_DP64(id->id_aa64pfr0, ID_AA64PFR0, CSV2, 2);
    id->id_aa64pfr1 = FIELD_DP64(id->id_aa64pfr1, ID_AA64PFR1, CE, 1);
    ram_tags_enable(summarise);
    morello_add_debug_properties(cpu);
}

void morello_reset(CPUARMState *env)
{
    Capability pcc = CAP_ROOT;

    for (int el = 0; el <= 3; el++) {
        morello_set_sysreg(env, MORELLO_DDC_EL0 + el, CAP_ROOT);
    }
    morello_set_sysreg(env, MORELLO_RDDC_EL0, CAP_ROOT);
    pcc.value = env->pc;
    morello_set_pcc(env, pcc);
    morello_restore_banked(env, arm_current_el(env));
}

static MorelloDDCShape ddc_shape(CPUMorelloState *m)
{
    const uint8_t rights = MORELLO_REG_CAN_LOAD | MORELLO_REG_CAN_STORE;

    if ((m->status[MORELLO_DDC] & rights) != rights || m->base[MORELLO_DDC] ||
        m->last[MORELLO_DDC] < MORELLO_MAX_ACCESS) {
        return DDC_ANY;
    }
    if (m->last[MORELLO_DDC] == UINT64_MAX && !m->may_wrap) {
        return DDC_UNBOUNDED;
    }
    if (m->last[MORELLO_DDC] < BIT_ULL(55) &&
        is_power_of_2(m->last[MORELLO_DDC] + 1)) {
        return DDC_POWER_OF_TWO;
    }
    return DDC_FROM_ZERO;
}

uint32_t morello_tb_flags(CPUARMState *env, int el)
{
    Capability pcc = { .meta = env->morello.meta[MORELLO_PCC] };
    uint32_t cctlr = morello_cctlr_el(env, el);
    MorelloDDCShape shape = ddc_shape(&env->morello);
    uint32_t flags = R_MORELLO_TB_PRESENT_MASK;

#define SET(FIELD, VALUE) (flags = FIELD_DP32(flags, MORELLO_TB, FIELD, VALUE))
    SET(C64, morello_in_c64(env));
    SET(RESTRICTED, morello_is_restricted(env));
    SET(SYSTEM, morello_has_system_access(env));
    SET(TRAP_EL, morello_trap_el(env, el));
    SET(DDCBO, FIELD_EX32(cctlr, CCTLR, DDCBO));
    SET(PCCBO, FIELD_EX32(cctlr, CCTLR, PCCBO));
    SET(PERMVCT, FIELD_EX32(cctlr, CCTLR, PERMVCT));
    SET(SBL, FIELD_EX32(cctlr, CCTLR, SBL));
    SET(SPSEL, env->pstate & PSTATE_SP);
    SET(SP_ALIGN, !!(arm_sctlr(env, el) & (el ? SCTLR_SA : SCTLR_SA0)));
    SET(E2H, el >= 2 && (arm_hcr_el2_eff(env) & HCR_E2H));
    SET(DDC_SHAPE, shape);
    if (shape == DDC_POWER_OF_TWO) {
        SET(DDC_LOG2, cto64(env->morello.last[MORELLO_DDC]));
    }
    SET(PCC_NARROW, cap_exponent(pcc) < EXPONENT_BEYOND_BRANCHES);
#undef SET
    return flags;
}

void morello_update_hflags(CPUARMState *env)
{
    DP_TBFLAG_A64(env->hflags, MORELLO,
                  morello_tb_flags(env, arm_current_el(env)));
}

static const VMStateDescription vmstate_capability = {
    .name = "capability",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_UINT64(value, Capability),
            VMSTATE_UINT64(meta, Capability),
            VMSTATE_BOOL(tag, Capability),
            VMSTATE_END_OF_LIST(),
        },
};

static bool morello_needed(void *cpu)
{
    return arm_is_morello(cpu_env(cpu));
}

const VMStateDescription vmstate_morello = {
    .name = "cpu/morello",
    .version_id = 3,
    .minimum_version_id = 3,
    .needed = morello_needed,
    .fields =
        (const VMStateField[]){
            VMSTATE_UINT8_ARRAY(env.morello.status, ARMCPU, MORELLO_NUM_REGS),
            VMSTATE_UINT64_ARRAY(env.morello.meta, ARMCPU, MORELLO_NUM_REGS),
            VMSTATE_UINT64_ARRAY(env.morello.base, ARMCPU, MORELLO_NUM_REGS),
            VMSTATE_UINT64_ARRAY(env.morello.last, ARMCPU, MORELLO_NUM_REGS),
            VMSTATE_UINT64(env.morello.ddc_value, ARMCPU),
            VMSTATE_UINT32(env.morello.integers_flag, ARMCPU),
            VMSTATE_UINT64(env.morello.pcc_entry, ARMCPU),
            VMSTATE_UINT64(env.morello.pcc_pages_start, ARMCPU),
            VMSTATE_UINT64(env.morello.pcc_pages_size, ARMCPU),
            VMSTATE_STRUCT_ARRAY(env.morello.sys, ARMCPU, MORELLO_NUM_SYSREGS,
                                 1, vmstate_capability, Capability),
            VMSTATE_STRUCT_ARRAY(env.morello.exclusive, ARMCPU, 2, 1,
                                 vmstate_capability, Capability),
            VMSTATE_END_OF_LIST(),
        },
};
