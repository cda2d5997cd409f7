/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Arm Morello: the hooks that the rest of target/arm calls.
 */
#ifndef TARGET_ARM_MORELLO_MORELLO_H
#define TARGET_ARM_MORELLO_MORELLO_H

#include "cpu.h"

#define PSTATE_C64 (1U << 26)

FIELD(ID_AA64PFR1, CE, 20, 4)
FIELD(CPACR_EL1, CEN, 18, 2)
FIELD(CPTR_EL2, TC, 9, 1)   /* !E2H */
FIELD(CPTR_EL2, CEN, 18, 2) /* E2H */
FIELD(CPTR_EL3, EC, 9, 1)

static inline bool isar_feature_aa64_morello(const ARMISARegisters *id)
{
    return FIELD_EX64(id->id_aa64pfr1, ID_AA64PFR1, CE) != 0;
}

static inline bool arm_is_morello(CPUARMState *env)
{
    return isar_feature_aa64_morello(&env_archcpu(env)->isar);
}

/* IsInRestricted() */
static inline bool morello_is_restricted(CPUARMState *env)
{
    Capability pcc = { .meta = env->morello.meta[MORELLO_PCC] };

    return arm_is_morello(env) && !cap_permits(pcc, CAP_PERM_EXECUTIVE);
}

static inline bool morello_at_pcc_edge(CPUARMState *env)
{
    return !morello_in_pcc_pages(&env->morello, env->pc);
}

/* The flags of MORELLO_TB that are not cached. */
static inline uint32_t morello_uncached_tb_flags(CPUARMState *env)
{
    uint32_t cached = EX_TBFLAG_A64(env->hflags, MORELLO);
    bool askew = env->xregs[31] % 16 && (cached & R_MORELLO_TB_SP_ALIGN_MASK);

    return (morello_at_pcc_edge(env) ? R_MORELLO_TB_PCC_EDGE_MASK : 0) |
           (askew ? R_MORELLO_TB_SP_ASKEW_MASK : 0) |
           env->morello.integers_flag;
}

/* cpu.c */
void morello_init_cpu(ARMCPU *cpu);
void morello_reset(CPUARMState *env);
uint32_t morello_tb_flags(CPUARMState *env, int el);
extern const VMStateDescription vmstate_morello;

/* registers.c */
/* Put CSP back into its bank; take CSP and DDC from the banks now selected. */
void morello_save_banked(CPUARMState *env, int el);
void morello_restore_banked(CPUARMState *env, int el);

/* exception.c. Call these once PSTATE is the new one. */
/* Save PCC and install the vector's. Returns the new PC. */
uint64_t morello_take_exception(CPUARMState *env, int new_el, uint64_t offset);
void morello_exception_return(CPUARMState *env, int old_el);

/* fault.c */
/* Called before a TLB fill. May raise an exception or restart the insn. */
void morello_tlb_fill(CPUARMState *env, vaddr addr, MMUAccessType access_type,
                      bool probe, uintptr_t ra);
/* Called before a stage 1 translation fault is raised. */
void morello_log_unmapped(CPUARMState *env, vaddr addr, unsigned size,
                          MMUAccessType access_type);
/* Called before a PC alignment fault is raised. May stop for a debugger. */
void morello_report_misaligned_pc(CPUARMState *env);

/* page.c */
/* What a page does to tags. Zero, as with the MMU off, lets them all through. */
enum {
    MORELLO_PAGE_LOAD_CLEARS = 1 << 0,
    MORELLO_PAGE_LOAD_FAULTS_TGEN0 = 1 << 1, /* if CCTLR.TGEN is 0 */
    MORELLO_PAGE_LOAD_FAULTS_TGEN1 = 1 << 2,
    MORELLO_PAGE_STORE_FAULTS = 1 << 3,
    MORELLO_PAGE_STORE_FAULTS_S2 = 1 << 4,
    MORELLO_PAGE_STORE_DIRTIES = 1 << 5, /* a tagged store sets the SC bit */
};

#define MORELLO_PTE_SC (1ull << 60)

/* ptw.c: walk the tables for a store of a tag, to set SC where CDBM asks. */
void arm_mark_capability_dirty(CPUARMState *env, vaddr addr, ARMMMUIdx mmu_idx);

uint8_t morello_page_attrs(CPUARMState *env, ARMMMUIdx mmu_idx, vaddr addr,
                           uint64_t descriptor);

/* debug.c */
void morello_dump_state(CPUARMState *env, FILE *f);
void morello_register_gdb_regs(ARMCPU *cpu);

#endif
