/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Capability faults: finding the cause, logging it and raising the abort.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/internal-common.h"
#include "exec/cpu-common.h"
#include "exec/helper-proto.h"
#include "system/access-log.h"
#include "debug.h"

/* The values are the fault status codes. */
typedef enum CapFault {
    CAP_FAULT_NONE,
    CAP_FAULT_TAG = 0x28,
    CAP_FAULT_SEAL,
    CAP_FAULT_BOUNDS,
    CAP_FAULT_PERMISSION,
    CAP_FAULT_PAGE_PERMISSION,
} CapFault;

static const char *const fault_names[] = {
    [CAP_FAULT_TAG] = "tag",
    [CAP_FAULT_SEAL] = "seal",
    [CAP_FAULT_BOUNDS] = "bounds",
    [CAP_FAULT_PERMISSION] = "permission",
    [CAP_FAULT_PAGE_PERMISSION] = "page-permission",
};

/* The first byte of the access, as the bounds check sees it. */
static uint64_t bounds_address(CPUARMState *env, const MorelloAccess *access)
{
    uint64_t addr = access->addr;

    if (extract32(EX_TBFLAG_A64(env->hflags, TBID), extract64(addr, 55, 1),
                  1)) {
        ARMMMUIdx mmu_idx = core_to_aa64_mmu_idx(arm_env_mmu_index(env));

        addr = regime_has_2_ranges(mmu_idx) ? sextract64(addr, 0, 56) :
                                              extract64(addr, 0, 56);
    }
    if (morello_checks_line(access->kind)) {
        addr = ROUND_DOWN(addr, MORELLO_LINE_SIZE);
    }
    return addr;
}

/* Uses the bounds that were decoded when the register was written. */
static bool register_allows(CPUARMState *env, const MorelloAccess *access)
{
    CPUMorelloState *m = &env->morello;
    uint64_t offset = bounds_address(env, access) - m->base[access->reg];
    uint64_t last = m->last[access->reg];

    return (m->status[access->reg] &
            (MORELLO_REG_CAN_LOAD | MORELLO_REG_CAN_STORE)) &&
           offset <= last && last - offset >= access->size - 1;
}

static CapFault diagnose(CPUARMState *env, const MorelloAccess *access,
                         uint32_t perms)
{
    Capability c = access->authority;

    if (!c.tag) {
        return CAP_FAULT_TAG;
    }
    if (cap_is_sealed(c)) {
        return CAP_FAULT_SEAL;
    }
    if (!cap_permits(c, perms | morello_check_perms(access->kind))) {
        return CAP_FAULT_PERMISSION;
    }
    if (!register_allows(env, access) &&
        !cap_covers(c, bounds_address(env, access), access->size)) {
        return CAP_FAULT_BOUNDS;
    }
    return CAP_FAULT_NONE;
}

static void log_fault(CPUARMState *env, const MorelloAccess *access,
                      CapFault fault)
{
    Capability c = access->authority;
    bool line = morello_checks_line(access->kind);
    BlockedAccess record = {
        .cpu = env_cpu(env),
        .fault = fault_names[fault],
        .el = arm_current_el(env),
        .pc = env->pc,
        .addr = ROUND_DOWN(access->addr, line ? MORELLO_LINE_SIZE : 1),
        .size = access->size,
        .is_write = morello_check_perms(access->kind) == CAP_PERM_STORE,
        .capability = {
            .reg = morello_reg_names[access->reg],
            .tag = c.tag,
            .base = cap_bounds(c).base,
            .length = cap_length(c),
            .address = c.value,
            .permissions = cap_perms(c),
            .permission_names = cap_perm_names,
            .otype = cap_otype(c),
        },
    };

    access_log_blocked(&record);
}

/*
 * Outside DDC, a process can have got as far as the MMU only through another
 * capability, which so points at nothing. Inside, the fault is ordinary paging.
 * A pure-capability process has no DDC to tell by. There the lower half of
 * TTBR0's range is taken for its own memory.
 */
static bool is_paged(CPUARMState *env, uint64_t addr)
{
    Capability ddc = morello_get(env, MORELLO_DDC);
    unsigned t0sz = extract64(env->cp15.tcr_el[1], 0, 6);

    return ddc.tag ? cap_covers(ddc, addr, 1) : addr >> (63 - t0sz) == 0;
}

void morello_log_unmapped(CPUARMState *env, vaddr addr, unsigned size,
                          MMUAccessType access_type)
{
    MorelloAccess access = { .kind = CHECK_LOAD, .addr = addr };

    if (access_log_enabled(ACCESS_LOG_LEVEL_BLOCKED) &&
        access_type != MMU_INST_FETCH && arm_current_el(env) == 0 &&
        !is_paged(env, bounds_address(env, &access))) {
        access_log_blocked(&(BlockedAccess){
            .cpu = env_cpu(env),
            .fault = "unmapped",
            .pc = env->pc,
            .addr = addr,
            .size = size,
            .is_write = access_type == MMU_DATA_STORE,
        });
    }
}

/* Once for each fault, though a debugger's stop runs the instruction twice. */
static void report_fault(CPUARMState *env, const MorelloAccess *access,
                         CapFault fault)
{
    if (!morello_resumes_fault(env, access)) {
        if (access_log_enabled(ACCESS_LOG_LEVEL_BLOCKED)) {
            log_fault(env, access, fault);
        }
        morello_stop_at_fault(env, access, fault_names[fault]);
    }
}

/*
 * The architecture raises the alignment fault first, but the cause worth
 * telling is a PCC that could be executed at no address: half of all forged
 * function pointers are misaligned too.
 */
void morello_report_misaligned_pc(CPUARMState *env)
{
    MorelloAccess fetch = {
        CHECK_FETCH, MORELLO_PCC, morello_get_pcc(env), env->pc, 4,
    };
    CapFault fault = diagnose(env, &fetch, 0);

    if (fault && fault != CAP_FAULT_BOUNDS && arm_current_el(env) == 0) {
        report_fault(env, &fetch, fault);
    }
}

static G_NORETURN void raise_fault(CPUARMState *env,
                                   const MorelloAccess *access, CapFault fault,
                                   int target_el)
{
    MorelloCheck kind = access->kind;
    bool same_el = target_el == arm_current_el(env);
    bool maintenance =
        kind == CHECK_CLEAN_LINE || kind == CHECK_INVALIDATE_LINE;

    if (access->ra) {
        cpu_restore_state(env_cpu(env), access->ra);
    }
    report_fault(env, access, fault);
    env->exception.vaddress = access->addr;
    if (kind == CHECK_FETCH) {
        raise_exception(env, EXCP_PREFETCH_ABORT,
                        syn_insn_abort(same_el, 0, 0, fault), target_el);
    }
    raise_exception(env, EXCP_DATA_ABORT,
                    syn_data_abort_no_iss(same_el, 0, 0, maintenance, 0,
                                          kind != CHECK_LOAD, fault),
                    target_el);
}

static G_NORETURN void raise_capability_fault(CPUARMState *env,
                                              const MorelloAccess *access,
                                              CapFault fault)
{
    int el = morello_fault_el(env);

    /* Unlike a data abort, an instruction abort is not routed up to EL2. */
    if (access->kind == CHECK_FETCH && el == 2 && arm_current_el(env) < 2 &&
        !(arm_hcr_el2_eff(env) & HCR_TGE)) {
        el = 1;
    }
    raise_fault(env, access, fault, el);
}

void morello_check(CPUARMState *env, const MorelloAccess *access,
                   uint32_t perms)
{
    CapFault fault = diagnose(env, access, perms);

    if (unlikely(fault)) {
        raise_capability_fault(env, access, fault);
    }
}

void morello_page_fault(CPUARMState *env, const MorelloAccess *access,
                        bool stage2)
{
    bool to_el2 =
        arm_current_el(env) < 2 && (stage2 || (arm_hcr_el2_eff(env) & HCR_TGE));

    raise_fault(env, access, CAP_FAULT_PAGE_PERMISSION,
                to_el2 ? 2 : exception_target_el(env));
}

static void rewind_to_check(CPUARMState *env, uint32_t desc)
{
    env->pc = deposit64(env->pc, 0, R_CHECK_DESC_PC_LENGTH,
                        FIELD_EX32(desc, CHECK_DESC, PC));
}

void HELPER(morello_check_again)(CPUARMState *env, uint32_t desc)
{
    CPUState *cpu = env_cpu(env);

    rewind_to_check(env, desc);
    cpu->cflags_next_tb = curr_cflags(cpu) | CF_NOIRQ | 1;
    cpu_loop_exit_noexc(cpu);
}

void HELPER(morello_check_failed)(CPUARMState *env, uint64_t addr,
                                  uint32_t desc)
{
    MorelloAccess access = {
        .kind = FIELD_EX32(desc, CHECK_DESC, KIND),
        .reg = FIELD_EX32(desc, CHECK_DESC, REG),
        .size = FIELD_EX32(desc, CHECK_DESC, SIZE),
        .addr = addr,
    };

    rewind_to_check(env, desc);
    switch (access.kind) {
    case CHECK_SP_ALIGNMENT:
        raise_exception(env, EXCP_UDEF,
                        EC_SPALIGNMENT << ARM_EL_EC_SHIFT | ARM_EL_IL,
                        exception_target_el(env));
    case CHECK_STORE_ALIGNMENT:
        env->exception.syndrome = 0;
        arm_cpu_do_unaligned_access(env_cpu(env), addr, MMU_DATA_STORE,
                                    arm_env_mmu_index(env), 0);
    default:
        /* No cause but the bounds is left for an access that wraps round. */
        access.authority = morello_get(env, access.reg);
        raise_capability_fault(env, &access,
                               diagnose(env, &access, 0) ?: CAP_FAULT_BOUNDS);
    }
}

/* A system register was used without the System permission. */
void HELPER(morello_system_trap)(CPUARMState *env, uint32_t syndrome)
{
    raise_exception(env, EXCP_UDEF, syndrome, morello_fault_el(env));
}

void morello_tlb_fill(CPUARMState *env, vaddr addr, MMUAccessType access_type,
                      bool probe, uintptr_t ra)
{
    /* PCC's fault comes before the MMU's, but after that of a misaligned PC. */
    if (access_type == MMU_INST_FETCH && !probe && addr == env->pc &&
        addr % 4 == 0 && morello_at_pcc_edge(env)) {
        MorelloAccess fetch = {
            CHECK_FETCH, MORELLO_PCC, morello_get_pcc(env), addr, 4,
        };

        morello_check(env, &fetch, 0);
    }

    /*
     * Even an unbounded DDC refuses an access that wraps round the address
     * space. Generated code leaves that check out until the last page is first
     * used, which few guests ever do.
     */
    if (unlikely(sextract64(addr, 12, 44) == -1) && !env->morello.may_wrap) {
        env->morello.may_wrap = true;
        morello_update_hflags(env);
        if (ra) {
            cpu_loop_exit_restore(env_cpu(env), ra);
        }
    }
}

static unsigned current_el(CPUState *cpu)
{
    return arm_current_el(cpu_env(cpu));
}

static void register_with_access_log(void)
{
    access_log_el = current_el;
}

type_init(register_with_access_log)
