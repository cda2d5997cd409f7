/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Instructions that work on capability registers alone.
 *
 * Capability operands arrive as register numbers, in which the translator has
 * already told CSP from CZR. None of these instructions faults: a result that
 * would gain authority loses its tag instead.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/helper-proto.h"
#include "registers.h"

static void set_nzcv(CPUARMState *env, uint32_t flags)
{
    pstate_write(env, (pstate_read(env) & ~PSTATE_NZCV) | flags);
}

static uint64_t saturate(__uint128_t x)
{
    return MIN(x, UINT64_MAX);
}

/* Reading a field: Xd = EXPR of c, which is Cn. */
#define DO_GET(NAME, EXPR)                                         \
    uint64_t HELPER(morello_##NAME)(CPUARMState * env, uint32_t n) \
    {                                                              \
        Capability c = morello_get(env, n);                        \
        return EXPR;                                               \
    }

DO_GET(gcbase, cap_bounds(c).base)
DO_GET(gclen, saturate(cap_length(c)))
DO_GET(gclim, saturate(cap_bounds(c).limit))
DO_GET(gcoff, cap_offset(c))

uint64_t HELPER(morello_rrmask)(uint64_t length)
{
    return cap_representable_mask(length);
}

uint64_t HELPER(morello_rrlen)(uint64_t length)
{
    uint64_t mask = cap_representable_mask(length);

    return (length + ~mask) & mask;
}

/* Deriving: Cd = EXPR of c, which is Cn, and x. A sealed c gives no tag. */
#define DO_DERIVE(NAME, EXPR)                                              \
    void HELPER(morello_##NAME)(CPUARMState * env, uint32_t d, uint32_t n, \
                                uint64_t x)                                \
    {                                                                      \
        Capability c = morello_get(env, n);                                \
        morello_set(env, d, cap_keep_tag_if(EXPR, !cap_is_sealed(c)));     \
    }

static Capability with_flags(Capability c, uint64_t flags)
{
    c.value = (c.value & ~CAP_FLAGS_MASK) | (flags & CAP_FLAGS_MASK);
    return c;
}

DO_DERIVE(add, cap_add(c, x))
DO_DERIVE(scvalue, cap_set_value(c, x))
DO_DERIVE(scoff, cap_set_offset(c, x))
DO_DERIVE(scbnds, cap_set_bounds(c, x, false))
DO_DERIVE(scbndse, cap_set_bounds(c, x, true))
DO_DERIVE(scflgs, with_flags(c, x))
DO_DERIVE(clrperm, cap_clear_perms(c, x))
DO_DERIVE(seal_form, cap_with_otype(c, x))

void HELPER(morello_sctag)(CPUARMState *env, uint32_t d, uint32_t n, uint64_t x)
{
    Capability c = morello_get(env, n);

    c.tag = (x & 1) && morello_may_set_tags(env);
    morello_set(env, d, c);
}

void HELPER(morello_cthi)(CPUARMState *env, uint32_t d, uint32_t n, uint64_t x)
{
    morello_set(env, d, (Capability){ morello_get(env, n).value, x });
}

void HELPER(morello_adrdp)(CPUARMState *env, uint32_t d, uint64_t offset)
{
    int n = morello_cctlr(env) & R_CCTLR_ADRDPB_MASK ? 28 : MORELLO_DDC;

    HELPER(morello_add)(env, d, n, offset - morello_get(env, n).value % 4096);
}

void HELPER(morello_cpytype)(CPUARMState *env, uint32_t d, uint32_t n,
                             uint32_t m)
{
    unsigned otype = cap_otype(morello_get(env, m));

    HELPER(morello_scvalue)(env, d, n, otype ?: CAP_NO_SEALING);
}

/* May @key seal or unseal with its own address as the object type? */
static bool is_key(Capability key, uint32_t perm)
{
    return cap_is_usable(key) && cap_permits(key, perm) &&
           cap_covers(key, key.value, 1) && key.value <= CAP_OTYPE_MAX;
}

void HELPER(morello_seal)(CPUARMState *env, uint32_t d, uint32_t n, uint32_t m)
{
    Capability c = morello_get(env, n), key = morello_get(env, m);
    bool ok = cap_is_usable(c) && is_key(key, CAP_PERM_SEAL);

    morello_set(env, d, cap_keep_tag_if(cap_with_otype(c, key.value), ok));
}

void HELPER(morello_cseal)(CPUARMState *env, uint32_t d, uint32_t n, uint32_t m)
{
    Capability c = morello_get(env, n), key = morello_get(env, m);
    bool ok = cap_is_usable(c) && is_key(key, CAP_PERM_SEAL);

    morello_set(env, d, ok ? cap_with_otype(c, key.value) : c);
    set_nzcv(env, ok || key.value == CAP_NO_SEALING ? PSTATE_V : 0);
}

void HELPER(morello_unseal)(CPUARMState *env, uint32_t d, uint32_t n,
                            uint32_t m)
{
    Capability c = morello_get(env, n), key = morello_get(env, m);

    c.tag &= cap_is_sealed(c) && is_key(key, CAP_PERM_UNSEAL) &&
             key.value == cap_otype(c);
    c = cap_clear_perms(c, ~cap_perms(key) & CAP_PERM_GLOBAL);
    morello_set(env, d, cap_unsealed(c));
}

void HELPER(morello_build)(CPUARMState *env, uint32_t d, uint32_t n, uint32_t m)
{
    Capability c = morello_get(env, n), key = morello_get(env, m);
    CapBounds bounds = cap_bounds(c);

    c.tag = cap_is_usable(c) || (cap_is_usable(key) && cap_is_subset(c, key) &&
                                 bounds.base <= bounds.limit);
    morello_set(env, d, cap_unsealed(c));
}

/* CHKSSU, and CHKSS when @d is CZR. */
void HELPER(morello_chkssu)(CPUARMState *env, uint32_t d, uint32_t n,
                            uint32_t m)
{
    Capability c = morello_get(env, n), outer = morello_get(env, m);
    bool subset = cap_is_subset(c, outer) && c.tag == outer.tag;

    morello_set(env, d, subset && cap_is_usable(outer) ? cap_unsealed(c) : c);
    set_nzcv(env, subset ? PSTATE_N : 0);
}

void HELPER(morello_chkeq)(CPUARMState *env, uint32_t n, uint32_t m)
{
    bool equal = cap_equal(morello_get(env, n), morello_get(env, m));

    set_nzcv(env, equal ? PSTATE_Z : 0);
}

void HELPER(morello_chksld)(CPUARMState *env, uint32_t n)
{
    set_nzcv(env, cap_is_sealed(morello_get(env, n)) ? PSTATE_V : 0);
}

void HELPER(morello_chktgd)(CPUARMState *env, uint32_t n)
{
    set_nzcv(env, morello_get(env, n).tag ? PSTATE_C : 0);
}

/* Are pointers made from this register offsets, rather than addresses? */
static bool pointers_are_offsets(CPUARMState *env, int reg)
{
    return morello_cctlr(env) &
           (reg == MORELLO_PCC ? R_CCTLR_PCCBO_MASK : R_CCTLR_DDCBO_MASK);
}

/* Capability Cn to a pointer relative to Cm. */
uint64_t HELPER(morello_to_pointer)(CPUARMState *env, uint32_t n, uint32_t m)
{
    Capability c = morello_get(env, n);

    if (!c.tag) {
        set_nzcv(env, 0);
        return 0;
    }
    if (pointers_are_offsets(env, m)) {
        c.value -= cap_bounds(morello_get(env, m)).base;
    }
    set_nzcv(env, PSTATE_C | (c.value ? 0 : PSTATE_Z));
    return c.value;
}

void HELPER(morello_cvt)(CPUARMState *env, uint32_t d, uint32_t n, uint64_t x)
{
    if (pointers_are_offsets(env, n)) {
        HELPER(morello_scoff)(env, d, n, x);
    } else {
        HELPER(morello_scvalue)(env, d, n, x);
    }
}

void HELPER(morello_cvtz)(CPUARMState *env, uint32_t d, uint32_t n, uint64_t x)
{
    if (x) {
        HELPER(morello_cvt)(env, d, n, x);
    } else {
        morello_set(env, d, CAP_NULL);
    }
}

void HELPER(morello_mrs)(CPUARMState *env, uint32_t t, uint32_t sysreg)
{
    morello_set(env, t, morello_get_sysreg(env, sysreg));
}

void HELPER(morello_msr)(CPUARMState *env, uint32_t t, uint32_t sysreg)
{
    morello_set_sysreg(env, sysreg, morello_get(env, t));
}

/* A write to the DDC in use, or to a control register, takes effect. */
void HELPER(morello_sysreg_changed)(CPUARMState *env)
{
    int el = arm_current_el(env);

    morello_save_banked(env, el);
    morello_restore_banked(env, el);
    morello_update_hflags(env);
}
