/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading and writing Morello's registers, and the state that they imply.
 */
#ifndef TARGET_ARM_MORELLO_REGISTERS_H
#define TARGET_ARM_MORELLO_REGISTERS_H

#include "cpu.h"
#include "internals.h"
#include "system/ram-tags.h"
#include "bounds.h"

FIELD(CCTLR, TGEN0, 0, 1)
FIELD(CCTLR, TGEN1, 1, 1)
FIELD(CCTLR, DDCBO, 2, 1)
FIELD(CCTLR, PCCBO, 3, 1)
FIELD(CCTLR, ADRDPB, 4, 1)
FIELD(CCTLR, C64E, 5, 1)
FIELD(CCTLR, PERMVCT, 6, 1)
FIELD(CCTLR, SBL, 7, 1)

/* Of CHCR_EL2 and CSCR_EL3: lower levels may not set tags. */
#define MORELLO_SETTAG_DISABLED 1

extern const char *const morello_reg_names[MORELLO_NUM_REGS];
extern const char *const morello_sysreg_names[MORELLO_NUM_SYSREGS];

Capability morello_get_pcc(CPUARMState *env);

/* Read C0 to C30, CSP or CZR. */
static inline Capability morello_get_general(CPUARMState *env, int reg)
{
    CPUMorelloState *m = &env->morello;
    uint8_t status = m->status[reg];

    return (Capability){
        .value = likely(reg <= MORELLO_CSP) ? env->xregs[reg] : 0,
        .meta = status & MORELLO_REG_WIDE ? m->meta[reg] : 0,
        .tag = status & MORELLO_REG_TAG,
    };
}

static inline Capability morello_get(CPUARMState *env, int reg)
{
    Capability c = morello_get_general(env, reg);

    if (unlikely(reg == MORELLO_DDC)) {
        c.value = env->morello.ddc_value;
    } else if (unlikely(reg == MORELLO_PCC)) {
        c = morello_get_pcc(env);
    }
    return c;
}

/* At this length the window of addresses is still within a half. */
#define MORELLO_LONGEST_REGULAR BIT_ULL(52)

static inline QEMU_ALWAYS_INLINE TagSummary morello_summarise(Capability c)
{
    CapBounds bounds = cap_bounds(c);
    uint8_t status = MORELLO_REG_WIDE | (c.tag ? MORELLO_REG_TAG : 0);
    uint64_t half = sextract64(c.value, 55, 1), last = bounds.limit - 1;
    bool usable = bounds.base < (uint64_t)bounds.limit, regular;

    /* SCTAG can make a limit beyond 2^64. No access wraps, all the same. */
    if (unlikely(bounds.limit >> 64)) {
        last = UINT64_MAX;
        usable = bounds.valid;
    }
    usable &= cap_is_usable(c);
    regular = usable && ((bounds.base ^ half) | (last ^ half)) >> 55 == 0 &&
              last - bounds.base < MORELLO_LONGEST_REGULAR &&
              last != UINT64_MAX;
    if (usable) {
        status |= cap_perms(c) / CAP_PERM_EXECUTE * MORELLO_REG_CAN_EXECUTE;
    }
    if (regular || (usable && last - bounds.base == UINT64_MAX)) {
        status |= cap_permits(c, CAP_PERMS_LOAD_ANY) * MORELLO_REG_LOADS_CAPS;
        status |= cap_permits(c, CAP_PERMS_STORE_ANY) * MORELLO_REG_STORES_CAPS;
    }
    status |= c.tag && !regular ? MORELLO_REG_IRREGULAR : 0;
    return (TagSummary){ status, bounds.base, last - bounds.base };
}

/* Fill in all of a register but its address. */
static inline QEMU_ALWAYS_INLINE void morello_decode(CPUMorelloState *m,
                                                     int reg, Capability c)
{
    TagSummary summary = morello_summarise(c);

    m->status[reg] = summary.status;
    m->meta[reg] = c.meta;
    m->base[reg] = summary.base;
    m->last[reg] = summary.last;
}

/* Write C0 to C30, CSP or CZR. */
void morello_set(CPUARMState *env, int reg, Capability c);

static inline QEMU_ALWAYS_INLINE void morello_set_inline(CPUARMState *env,
                                                         int reg, Capability c)
{
    if (reg == MORELLO_CZR) {
        return;
    }
    env->xregs[reg] = c.value;
    if (c.tag) {
        morello_decode(&env->morello, reg, c);
    } else {
        env->morello.status[reg] = c.meta ? MORELLO_REG_WIDE : 0;
        env->morello.meta[reg] = c.meta;
    }
}

/*
 * BranchToCapability(). The caller sees to the banked registers and to the
 * hflags, which both depend on PCC.
 */
void morello_set_pcc(CPUARMState *env, Capability target);

/* Where in CPUARMState bits 63:0 of a system register are. */
size_t morello_sysreg_offset(MorelloSysReg reg);
Capability morello_get_sysreg(CPUARMState *env, MorelloSysReg reg);
void morello_set_sysreg(CPUARMState *env, MorelloSysReg reg, Capability c);

static inline MorelloSysReg morello_ddc_bank(bool restricted, bool spsel,
                                             int el)
{
    return restricted ? MORELLO_RDDC_EL0 : MORELLO_DDC_EL0 + (spsel ? el : 0);
}

static inline uint32_t morello_cctlr_el(CPUARMState *env, int el)
{
    return env->morello.sys[MORELLO_CCTLR_EL0 + el].value;
}

static inline uint32_t morello_cctlr(CPUARMState *env)
{
    return morello_cctlr_el(env, arm_current_el(env));
}

static inline bool morello_in_c64(CPUARMState *env)
{
    return env->pstate & PSTATE_C64;
}

static inline void morello_set_c64(CPUARMState *env, bool c64)
{
    env->pstate = c64 ? env->pstate | PSTATE_C64 : env->pstate & ~PSTATE_C64;
}

/* CapIsSystemAccessEnabled() */
static inline bool morello_has_system_access(CPUARMState *env)
{
    Capability pcc = { .meta = env->morello.meta[MORELLO_PCC] };

    return cap_permits(pcc, CAP_PERM_EXECUTE | CAP_PERM_SYSTEM);
}

/* May SCTAG and STCT make a tag? */
bool morello_may_set_tags(CPUARMState *env);

/* The level to which Morello instructions at @el trap, or 0 if they run. */
int morello_trap_el(CPUARMState *env, int el);

/* TargetELForCapabilityExceptions() */
int morello_fault_el(CPUARMState *env);

/* Cheaper than a full rebuild, when only Morello's own state has changed. */
void morello_update_hflags(CPUARMState *env);

#endif
