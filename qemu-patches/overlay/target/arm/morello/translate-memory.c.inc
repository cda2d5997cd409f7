/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Morello's loads and stores. Those of data are checked inline. Those of
 * capabilities need permissions that depend on what is moved, so they are left
 * to helpers unless the authority has all such permissions.
 */

typedef struct CapAddress {
    int authority;
    TCGv_i64 addr;
} CapAddress;

static CapAddress gen_cap_address(DisasContext *s, int rn, bool alt,
                                  TCGv_i64 offset)
{
    int authority = authority_of(s, rn, alt);
    TCGv_i64 addr;

    if (rn == 31) {
        gen_check_sp_alignment(s);
    }
    addr = gen_address(s, authority, cpu_reg_sp(s, rn));
    tcg_gen_add_i64(addr, addr, offset);
    return (CapAddress){ authority, addr };
}

static CapAddress gen_cap_address_i(DisasContext *s, int rn, bool alt, int imm)
{
    return gen_cap_address(s, rn, alt, tcg_constant_i64(imm));
}

static TCGv_i64 gen_index(DisasContext *s, int rm, int option, int shift)
{
    TCGv_i64 index = tcg_temp_new_i64();

    ext_and_shift_reg(index, cpu_reg(s, rm), option, shift);
    return index;
}

static uint32_t ldst_fields(int authority, int rt, int rt2, bool pair,
                            int mmu_idx)
{
    uint32_t desc = 0;

    desc = FIELD_DP32(desc, LDST_DESC, AUTHORITY, authority);
    desc = FIELD_DP32(desc, LDST_DESC, RT, rt);
    desc = FIELD_DP32(desc, LDST_DESC, RT2, rt2);
    desc = FIELD_DP32(desc, LDST_DESC, PAIR, pair);
    desc = FIELD_DP32(desc, LDST_DESC, MMU_IDX, mmu_idx);
    return desc;
}

static TCGv_i32 ldst_desc(DisasContext *s, CapAddress at, int rt, int rt2,
                          bool pair)
{
    return tcg_constant_i32(
        ldst_fields(at.authority, rt, rt2, pair, get_mem_index(s)));
}

/* Load or store @rt, and @rt2 unless that is negative. */
static void gen_transfer(DisasContext *s, bool load, CapAddress at, int rt,
                         int rt2, int mmu_idx)
{
    bool pair = rt2 >= 0;
    uint32_t desc =
        ldst_fields(at.authority, rt, pair ? rt2 : 0, pair, mmu_idx);
    TCGLabel *done = NULL;

    if (may_inline_tags(s) && !(tb_cflags(s->base.tb) & CF_PARALLEL)) {
        TCGLabel *slow = gen_new_label();

        gen_usual_transfer(s, load, at.authority, at.addr, (int[]){ rt, rt2 },
                           1 + pair, mmu_idx, slow);
        done = gen_new_label();
        tcg_gen_br(done);
        gen_set_label(slow);
        s->morello.writes_stated = true;
    }
    if (load) {
        (pair ? gen_helper_morello_load_pair : gen_helper_morello_load)(
            tcg_env, at.addr, tcg_constant_i32(desc));
    } else {
        (pair ? gen_helper_morello_store_pair : gen_helper_morello_store)(
            tcg_env, at.addr, tcg_constant_i32(desc));
    }
    if (done) {
        gen_set_label(done);
    }
}

static void gen_single(DisasContext *s, bool load, CapAddress at, int rt)
{
    gen_transfer(s, load, at, rt, -1, get_mem_index(s));
}

static void gen_writeback_by(DisasContext *s, int rn, int offset)
{
    TCGv_i64 addr = tcg_temp_new_i64();

    tcg_gen_addi_i64(addr, cpu_reg_sp(s, rn), offset);
    gen_writeback(s, rn, addr);
}

static void gen_release_barrier(bool load)
{
    if (!load) {
        tcg_gen_mb(TCG_MO_ALL | TCG_BAR_STRL);
    }
}

static void gen_acquire_barrier(bool load)
{
    if (load) {
        tcg_gen_mb(TCG_MO_ALL | TCG_BAR_LDAQ);
    }
}

/*
 * Where registers overlap, the architecture offers a choice. As in Arm's model,
 * a load into the base suppresses the writeback, and a load of a pair into one
 * register is UNDEFINED.
 */
static bool trans_LDST_cap(DisasContext *s, arg_cap_ldst *a)
{
    CapAddress at;

    if (!cap_access_check(s)) {
        return true;
    }
    at = gen_cap_address_i(s, a->n, a->alt, a->p ? 0 : a->imm);
    gen_transfer(s, a->l, at, a->t, -1, get_a64_user_mem_index(s, a->unpriv));
    if (a->w && !(a->l && a->t == a->n)) {
        gen_writeback_by(s, a->n, a->imm);
    }
    return true;
}

static bool trans_LDST_cap_pair(DisasContext *s, arg_cap_pair *a)
{
    CapAddress at;

    if (!cap_access_check(s)) {
        return true;
    }
    if (a->l && a->t == a->t2) {
        return false;
    }
    at = gen_cap_address_i(s, a->n, false, a->p ? 0 : a->imm);
    gen_transfer(s, a->l, at, a->t, a->t2, get_mem_index(s));
    if (a->w && !(a->l && (a->t == a->n || a->t2 == a->n))) {
        gen_writeback_by(s, a->n, a->imm);
    }
    return true;
}

static bool trans_LDST_cap_r(DisasContext *s, arg_cap_ldst_r *a)
{
    if (cap_access_check(s)) {
        TCGv_i64 index = gen_index(s, a->m, a->option, a->s ? MO_128 : 0);
        CapAddress at = gen_cap_address(s, a->n, a->alt, index);

        gen_single(s, a->l, at, a->t);
    }
    return true;
}

static bool trans_LDR_cap_lit(DisasContext *s, arg_LDR_cap_lit *a)
{
    if (cap_access_check(s)) {
        CapAddress at = { MORELLO_PCC, tcg_temp_new_i64() };

        gen_a64_update_pc(s, 0);
        gen_pc_plus_diff(s, at.addr, a->imm - s->pc_curr % CAP_SIZE);
        gen_single(s, true, at, a->t);
    }
    return true;
}

static bool trans_LDST_cap_ordered(DisasContext *s, arg_cap_ordered *a)
{
    if (cap_access_check(s)) {
        CapAddress at = gen_cap_address_i(s, a->n, a->alt, 0);

        gen_release_barrier(a->l);
        gen_single(s, a->l, at, a->t);
        gen_acquire_barrier(a->l);
    }
    return true;
}

static bool trans_LDST_cap_excl(DisasContext *s, arg_cap_exclusive *a)
{
    CapAddress at;
    TCGv_i32 desc;

    if (!cap_access_check(s)) {
        return true;
    }
    if (a->l && a->pair && a->t == a->t2) {
        return false;
    }
    at = gen_cap_address_i(s, a->n, false, 0);
    desc = ldst_desc(s, at, a->t, a->t2, a->pair);
    if (a->l) {
        s->is_ldex = true;
        gen_helper_morello_load_exclusive(tcg_env, at.addr, desc);
        gen_acquire_barrier(a->ordered);
    } else {
        gen_helper_morello_store_exclusive(cpu_reg(s, a->s), tcg_env, at.addr,
                                           desc);
    }
    return true;
}

static bool do_cap_atomic(DisasContext *s, arg_cap_atomic *a,
                          void (*gen)(TCGv_env, TCGv_i64, TCGv_i32))
{
    if (cap_access_check(s)) {
        CapAddress at = gen_cap_address_i(s, a->n, false, 0);

        gen(tcg_env, at.addr, ldst_desc(s, at, a->t, a->s, false));
    }
    return true;
}

TRANS(CAS_cap, do_cap_atomic, a, gen_helper_morello_cas)
TRANS(SWP_cap, do_cap_atomic, a, gen_helper_morello_swp)

static bool trans_LDCT(DisasContext *s, arg_cap_rr *a)
{
    if (cap_access_check(s)) {
        CapAddress at = gen_cap_address_i(s, a->n, false, 0);

        gen_helper_morello_ldct(cpu_reg(s, a->d), tcg_env, at.addr,
                                ldst_desc(s, at, 0, 0, false));
    }
    return true;
}

static bool trans_STCT(DisasContext *s, arg_cap_rr *a)
{
    if (s->current_el == 0) {
        return false;
    }
    if (cap_access_check(s)) {
        CapAddress at = gen_cap_address_i(s, a->n, false, 0);

        gen_helper_morello_stct(tcg_env, at.addr, ldst_desc(s, at, 0, 0, false),
                                cpu_reg(s, a->d));
    }
    return true;
}

static bool do_alt_ldst(DisasContext *s, arg_alt_ldst *a, TCGv_i64 offset,
                        MemOp alignment)
{
    MemOp memop = a->sz | (a->sign ? MO_SIGN : 0) | alignment;
    CapAddress at;

    if (!cap_access_check(s) || (a->fp && !fp_access_check(s))) {
        return true;
    }
    at = gen_cap_address(s, a->n, true, offset);
    gen_check(s, a->l ? CHECK_LOAD : CHECK_STORE, at.authority, at.addr,
              1 << a->sz);
    if (a->fp) {
        (a->l ? do_fp_ld : do_fp_st)(s, a->t, at.addr,
                                     finalize_memop_asimd(s, memop));
    } else if (a->l) {
        do_gpr_ld(s, cpu_reg(s, a->t), at.addr, finalize_memop(s, memop),
                  a->ext, false, 0, false, false);
    } else {
        do_gpr_st(s, cpu_reg(s, a->t), at.addr, finalize_memop(s, memop), false,
                  0, false, false);
    }
    return true;
}

TRANS(ALDST, do_alt_ldst, a, tcg_constant_i64(a->imm), 0)

static bool trans_ALDST_r(DisasContext *s, arg_alt_ldst_r *a)
{
    arg_alt_ldst access = {
        .l = a->l,
        .t = a->t,
        .n = a->n,
        .sz = a->sz,
        .sign = a->sign,
        .ext = a->ext,
        .fp = a->fp,
    };

    return do_alt_ldst(s, &access,
                       gen_index(s, a->m, a->option, a->s ? a->sz : 0), 0);
}

static bool trans_ALDST_ordered(DisasContext *s, arg_alt_ordered *a)
{
    arg_alt_ldst access = { .l = a->l, .t = a->t, .n = a->n, .sz = a->sz };

    gen_release_barrier(a->l);
    do_alt_ldst(s, &access, tcg_constant_i64(0), MO_ALIGN);
    gen_acquire_barrier(a->l);
    return true;
}
