/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Branches that involve a capability. None of them faults on a bad target: they
 * clear its tag, and the next instruction fetch does.
 *
 * On entry to each helper, env->pc is the address of the branch.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/getpc.h"
#include "exec/helper-proto.h"
#include "branch.h"
#include "load.h"

#define REG_DATA 29 /* where a domain crossing leaves its data capability */
#define REG_LINK 30

static bool seals_links(CPUARMState *env)
{
    return morello_cctlr(env) & R_CCTLR_SBL_MASK;
}

static void set_link(CPUARMState *env)
{
    /* Bit 0 tells the return which instruction set to go back to. */
    Capability link = cap_add(morello_get_pcc(env), 4 + morello_in_c64(env));

    morello_set(env, REG_LINK,
                seals_links(env) ? cap_with_otype(link, CAP_OTYPE_RB) : link);
}

static void install_pcc(CPUARMState *env, Capability target)
{
    int el = arm_current_el(env);

    if (cap_permits(target, CAP_PERM_EXECUTIVE) == morello_is_restricted(env)) {
        morello_save_banked(env, el);
        morello_set_pcc(env, target);
        morello_restore_banked(env, el);
    } else {
        morello_set_pcc(env, target);
    }
    morello_update_hflags(env);
}

/* BranchXToCapability() */
static void branch_exchange(CPUARMState *env, Capability target, uint32_t how)
{
    if (how & BRANCH_LINK) {
        set_link(env);
    }
    morello_set_c64(env, target.value & 1);
    target.value &= ~1ull;
    install_pcc(env, target);
}

static Capability unseal_if(Capability c, unsigned otype)
{
    return c.tag && cap_otype(c) == otype ? cap_unsealed(c) : c;
}

/* Only the branches made for it may go from Executive to Restricted mode. */
static Capability keep_executive(CPUARMState *env, Capability target)
{
    return cap_keep_tag_if(target, morello_is_restricted(env) ||
                                       cap_permits(target, CAP_PERM_EXECUTIVE));
}

static void branch_to(CPUARMState *env, Capability target, uint32_t how)
{
    if (!(how & BRANCH_MAY_RESTRICT)) {
        target = keep_executive(env, target);
    }
    if ((how & BRANCH_WANTS_SENTRY) && seals_links(env)) {
        target.tag &= cap_otype(target) == CAP_OTYPE_RB;
    }
    branch_exchange(env, unseal_if(target, CAP_OTYPE_RB), how);
}

void HELPER(morello_branch)(CPUARMState *env, uint32_t n, uint32_t how)
{
    branch_to(env, morello_get(env, n), how);
}

static bool is_sealed_pair(Capability code, Capability data)
{
    return code.tag && data.tag && cap_otype(code) > CAP_OTYPE_LB &&
           cap_otype(code) == cap_otype(data) &&
           cap_permits(code, CAP_PERM_BRANCH_SEALED_PAIR | CAP_PERM_EXECUTE) &&
           cap_permits(data, CAP_PERM_BRANCH_SEALED_PAIR) &&
           !cap_permits(data, CAP_PERM_EXECUTE);
}

void HELPER(morello_branch_sealed_pair)(CPUARMState *env, uint32_t n,
                                        uint32_t m, uint32_t how)
{
    Capability code = keep_executive(env, morello_get(env, n));
    Capability data = morello_get(env, m);

    if (is_sealed_pair(code, data)) {
        code = cap_unsealed(code);
        data = cap_unsealed(data);
    } else {
        code.tag = false;
    }
    morello_set(env, REG_DATA, data);
    branch_exchange(env, code, how);
}

void HELPER(morello_load_branch)(CPUARMState *env, uint32_t n, uint64_t offset,
                                 uint32_t how)
{
    Capability base = morello_get(env, n), target;
    MorelloAccess access = {
        CHECK_LOAD,
        n,
        n == REG_DATA ? unseal_if(base, CAP_OTYPE_LB) : base,
        base.value + offset,
        CAP_SIZE,
        GETPC(),
    };

    morello_load(env, &access, arm_env_mmu_index(env), &target);
    morello_set(env, n, access.authority);
    branch_to(env, target, how);
}

void HELPER(morello_load_pair_branch)(CPUARMState *env, uint32_t n, uint32_t t,
                                      uint32_t how)
{
    Capability base = morello_get(env, n), pair[2];
    MorelloAccess access = {
        CHECK_LOAD,
        n,
        t == REG_DATA ? unseal_if(base, CAP_OTYPE_LPB) : base,
        base.value,
        2 * CAP_SIZE,
        GETPC(),
    };

    morello_load(env, &access, arm_env_mmu_index(env), pair);
    morello_set(env, t, pair[0]);
    branch_to(env, pair[1], how);
}

/* BX #4 */
void HELPER(morello_switch_isa)(CPUARMState *env)
{
    branch_exchange(env,
                    cap_add(morello_get_pcc(env), 4 + !morello_in_c64(env)), 0);
}

/* The link of BL and BLR, where it is not simply the next address. */
void HELPER(morello_link)(CPUARMState *env)
{
    if (morello_in_c64(env)) {
        set_link(env);
    } else {
        morello_set(
            env, REG_LINK,
            cap_from_integer(env->pc + 4 - env->morello.base[MORELLO_PCC]));
    }
}

/* BR, BLR and RET under CCTLR.PCCBO. */
void HELPER(morello_branch_offset)(CPUARMState *env, uint64_t offset)
{
    install_pcc(env, cap_set_offset(morello_get_pcc(env), offset));
}

/* BranchToOffset(), for a PCC so narrow that it might not survive it. */
void HELPER(morello_branch_relative)(CPUARMState *env, uint64_t diff)
{
    if (morello_in_pcc_pages(&env->morello, env->pc + diff)) {
        env->pc += diff;
    } else {
        morello_set_pcc(env, cap_add(morello_get_pcc(env), diff));
    }
}
