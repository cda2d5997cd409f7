/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * System registers and cache operations.
 */

/* Like cap_access_check(), for the System permission. */
static bool system_access_check(DisasContext *s, uint32_t syndrome)
{
    if (MORELLO_FLAG(s, SYSTEM)) {
        return true;
    }
    gen_a64_update_pc(s, 0);
    gen_helper_morello_system_trap(tcg_env, tcg_constant_i32(syndrome));
    s->base.is_jmp = DISAS_NORETURN;
    return false;
}

static bool gen_morello_system_trap(DisasContext *s, uint32_t key,
                                    uint32_t syndrome)
{
    return dc_is_morello(s) && morello_needs_system(key, s->morello.flags) &&
           !system_access_check(s, syndrome);
}

static bool sysreg_access_check(DisasContext *s, MorelloSysAccess access,
                                uint32_t syndrome)
{
    if (access.result != SYSREG_OK) {
        unallocated_encoding(s);
        return false;
    }
    return (!access.needs_system || system_access_check(s, syndrome)) &&
           (!access.needs_capabilities || cap_access_check(s));
}

static void finish_sysreg(DisasContext *s, MorelloSysAccess access)
{
    if (access.changes_hflags) {
        gen_helper_morello_sysreg_changed(tcg_env);
        s->base.is_jmp = DISAS_UPDATE_NOCHAIN;
    }
}

static void gen_integer_sysreg(DisasContext *s, MorelloSysReg reg, bool isread,
                               int rt, uint64_t write_mask)
{
    TCGv_i64 value, zero = tcg_constant_i64(0);

    if (isread) {
        tcg_gen_ld_i64(cpu_reg(s, rt), tcg_env, morello_sysreg_offset(reg));
        return;
    }
    value = tcg_temp_new_i64();
    tcg_gen_andi_i64(value, cpu_reg(s, rt), write_mask);
    tcg_gen_st_i64(value, tcg_env, morello_sysreg_offset(reg));
    tcg_gen_st_i64(zero, tcg_env, morello_offset(sys[reg].meta));
    tcg_gen_st8_i64(zero, tcg_env, morello_offset(sys[reg].tag));
}

static bool gen_morello_sysreg(DisasContext *s, uint32_t key, bool isread,
                               int rt, uint32_t syndrome)
{
    MorelloSysAccess access = { SYSREG_NOT_MORELLO };

    if (dc_is_morello(s)) {
        access = morello_sysreg_access(key, false, isread, s->current_el,
                                       s->morello.flags);
    }
    if (access.result == SYSREG_NOT_MORELLO) {
        return false;
    }
    if (!sysreg_access_check(s, access, syndrome)) {
        return true;
    }
    gen_integer_sysreg(s, access.reg, isread, rt, access.write_mask);
    finish_sysreg(s, access);
    return true;
}

static bool trans_SYS_cap(DisasContext *s, arg_SYS_cap *a)
{
    int op0 = 2 + a->o0;
    uint32_t key = ENCODE_AA64_CP_REG(CP_REG_ARM64_SYSREG_CP, a->crn, a->crm,
                                      op0, a->op1, a->op2);
    uint32_t syndrome = syn_aa64_sysregtrap(op0, a->op1, a->op2, a->crn, a->crm,
                                            extract32(s->insn, 0, 5), a->l);
    MorelloSysAccess access =
        morello_sysreg_access(key, true, a->l, s->current_el, s->morello.flags);

    syndrome = syn_set_ec(syndrome, EC_CAPSYSTEMREGISTERTRAP);
    if (cap_access_check(s) && sysreg_access_check(s, access, syndrome)) {
        (a->l ? gen_helper_morello_mrs : gen_helper_morello_msr)(
            tcg_env, cap_operand(s, a->t), tcg_constant_i32(access.reg));
        finish_sysreg(s, access);
    }
    return true;
}

/* QEMU has no caches, so but for DC ZVA, the check is all that these do. */
static void gen_cache_op(DisasContext *s, MorelloCheck kind, int rt)
{
    int authority = authority_of(s, cap_or_czr(s, rt), false);
    TCGv_i64 addr = gen_address(s, authority, cpu_reg(s, rt));

    gen_check(s, kind, authority, addr, MORELLO_LINE_SIZE);
    if (kind == CHECK_ZERO_LINE) {
        gen_helper_dc_zva(tcg_env, addr);
    }
}

/* What Morello changes of accesses that have passed the base's own traps. */
static bool gen_morello_system_op(DisasContext *s, uint32_t key, bool isread,
                                  int rt)
{
    MorelloCheck kind;

    if (!dc_is_morello(s)) {
        return false;
    }
    if (morello_is_cache_op(key, &kind)) {
        gen_cache_op(s, kind, rt);
        return true;
    }
    if (morello_is_scxtnum_el0(key)) {
        gen_integer_sysreg(s, MORELLO_CID_EL0, isread, rt, UINT64_MAX);
        return true;
    }
    return false;
}
