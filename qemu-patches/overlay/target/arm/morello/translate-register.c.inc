/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Instructions that work on capability registers alone.
 */

typedef void GenGetFn(TCGv_i64, TCGv_env, TCGv_i32);
typedef void GenCombineFn(TCGv_env, TCGv_i32, TCGv_i32, TCGv_i32);

static bool do_get(DisasContext *s, arg_cap_rr *a, GenGetFn *gen)
{
    if (cap_access_check(s)) {
        gen(cpu_reg(s, a->d), tcg_env, cap_operand(s, a->n));
    }
    return true;
}

TRANS(GCBASE, do_get, a, gen_helper_morello_gcbase)
TRANS(GCLEN, do_get, a, gen_helper_morello_gclen)
TRANS(GCLIM, do_get, a, gen_helper_morello_gclim)
TRANS(GCOFF, do_get, a, gen_helper_morello_gcoff)

static bool do_get_meta(DisasContext *s, arg_cap_rr *a, int shift, int length)
{
    if (cap_access_check(s)) {
        tcg_gen_extract_i64(cpu_reg(s, a->d), cap_meta(a->n), shift, length);
    }
    return true;
}

TRANS(GCPERM, do_get_meta, a, R_CAP_META_PERMS_SHIFT, R_CAP_META_PERMS_LENGTH)
TRANS(GCTYPE, do_get_meta, a, R_CAP_META_OTYPE_SHIFT, R_CAP_META_OTYPE_LENGTH)
TRANS(CFHI, do_get_meta, a, 0, 64)

static bool trans_GCSEAL(DisasContext *s, arg_cap_rr *a)
{
    if (cap_access_check(s)) {
        tcg_gen_setcondi_i64(TCG_COND_TSTNE, cpu_reg(s, a->d), cap_meta(a->n),
                             R_CAP_META_OTYPE_MASK);
    }
    return true;
}

static bool trans_GCTAG(DisasContext *s, arg_cap_rr *a)
{
    if (cap_access_check(s)) {
        tcg_gen_mov_i64(cpu_reg(s, a->d), cap_tag(a->n));
    }
    return true;
}

static bool do_get_value(DisasContext *s, arg_cap_rr *a, uint64_t mask)
{
    if (cap_access_check(s)) {
        tcg_gen_andi_i64(cpu_reg(s, a->d), cap_value(a->n), mask);
    }
    return true;
}

TRANS(GCVALUE, do_get_value, a, UINT64_MAX)
TRANS(GCFLGS, do_get_value, a, CAP_FLAGS_MASK)

static bool do_round(DisasContext *s, arg_cap_rr *a,
                     void (*gen)(TCGv_i64, TCGv_i64))
{
    if (cap_access_check(s)) {
        gen(cpu_reg(s, a->d), cpu_reg(s, a->n));
    }
    return true;
}

TRANS(RRLEN, do_round, a, gen_helper_morello_rrlen)
TRANS(RRMASK, do_round, a, gen_helper_morello_rrmask)

static bool do_derive(DisasContext *s, int d, int n, TCGv_i64 x,
                      GenDeriveFn *gen)
{
    if (cap_access_check(s)) {
        gen_derive(s, d, n, x, gen);
    }
    return true;
}

static bool do_derive_r(DisasContext *s, arg_cap_rrr *a, GenDeriveFn *gen)
{
    return do_derive(s, a->d, a->n, cpu_reg(s, a->m), gen);
}

#define do_derive_i(s, a, x, gen) \
    do_derive(s, (a)->d, (a)->n, tcg_constant_i64(x), gen)

TRANS(SCBNDS, do_derive_r, a, gen_helper_morello_scbnds)
TRANS(SCBNDSE, do_derive_r, a, gen_helper_morello_scbndse)
TRANS(SCVALUE, do_derive_r, a, gen_helper_morello_scvalue)
TRANS(CPYVALUE, do_derive_r, a, gen_helper_morello_scvalue)
TRANS(SCOFF, do_derive_r, a, gen_helper_morello_scoff)
TRANS(SCFLGS, do_derive_r, a, gen_helper_morello_scflgs)
TRANS(CLRPERM, do_derive_r, a, gen_helper_morello_clrperm)
TRANS(CTHI, do_derive_r, a, gen_helper_morello_cthi)
TRANS(CVT, do_derive_r, a, gen_helper_morello_cvt)
TRANS(CVTZ, do_derive_r, a, gen_helper_morello_cvtz)
TRANS(CLRTAG, do_derive_i, a, 0, gen_helper_morello_sctag)
TRANS(SCBNDS_i, do_derive_i, a, a->imm, gen_helper_morello_scbndse)
/* The immediate's three bits are Execute, Store and Load, in their order. */
TRANS(CLRPERM_i, do_derive_i, a, CAP_PERM_EXECUTE * a->imm,
      gen_helper_morello_clrperm)

static bool trans_SCTAG(DisasContext *s, arg_cap_rrr *a)
{
    return s->current_el != 0 && do_derive_r(s, a, gen_helper_morello_sctag);
}

static bool trans_SEAL_i(DisasContext *s, arg_cap_rri *a)
{
    return a->imm != CAP_OTYPE_UNSEALED &&
           do_derive_i(s, a, a->imm, gen_helper_morello_seal_form);
}

static bool trans_ADD_cap_i(DisasContext *s, arg_ADD_cap_i *a)
{
    int64_t imm = a->imm << (a->shift ? 12 : 0);

    return do_derive_i(s, a, a->sub ? -imm : imm, gen_helper_morello_add);
}

static bool trans_ADD_cap_r(DisasContext *s, arg_ADD_cap_r *a)
{
    return a->shift <= 4 &&
           do_derive(s, a->d, a->n, gen_index(s, a->m, a->option, a->shift),
                     gen_helper_morello_add);
}

static bool do_align(DisasContext *s, arg_cap_rri *a, bool up)
{
    uint64_t low_bits = (1ull << a->imm) - 1;
    TCGv_i64 value = tcg_temp_new_i64();

    tcg_gen_addi_i64(value, cap_value(a->n), up ? low_bits : 0);
    tcg_gen_andi_i64(value, value, ~low_bits);
    return do_derive(s, a->d, a->n, value, gen_helper_morello_scvalue);
}

TRANS(ALIGND, do_align, a, false)
TRANS(ALIGNU, do_align, a, true)

static bool do_flags(DisasContext *s, int d, int n, TCGv_i64 mask,
                     ArithTwoOp *op)
{
    TCGv_i64 flags = tcg_temp_new_i64();

    op(flags, cap_value(n), mask);
    return do_derive(s, d, n, flags, gen_helper_morello_scflgs);
}

static bool do_flags_r(DisasContext *s, arg_cap_rrr *a, ArithTwoOp *op)
{
    return do_flags(s, a->d, a->n, cpu_reg(s, a->m), op);
}

static bool do_flags_i(DisasContext *s, arg_cap_rri *a, ArithTwoOp *op)
{
    return do_flags(s, a->d, a->n, tcg_constant_i64((uint64_t)a->imm << 56),
                    op);
}

TRANS(BICFLGS, do_flags_r, a, tcg_gen_andc_i64)
TRANS(ORRFLGS, do_flags_r, a, tcg_gen_or_i64)
TRANS(EORFLGS, do_flags_r, a, tcg_gen_xor_i64)
TRANS(BICFLGS_i, do_flags_i, a, tcg_gen_andc_i64)
TRANS(ORRFLGS_i, do_flags_i, a, tcg_gen_or_i64)
TRANS(EORFLGS_i, do_flags_i, a, tcg_gen_xor_i64)

static bool do_combine(DisasContext *s, arg_cap_rrr *a, GenCombineFn *gen)
{
    if (cap_access_check(s)) {
        gen(tcg_env, cap_operand(s, a->d), cap_operand(s, a->n),
            cap_operand(s, a->m));
    }
    return true;
}

TRANS(BUILD, do_combine, a, gen_helper_morello_build)
TRANS(CPYTYPE, do_combine, a, gen_helper_morello_cpytype)
TRANS(SEAL, do_combine, a, gen_helper_morello_seal)
TRANS(CSEAL, do_combine, a, gen_helper_morello_cseal)
TRANS(UNSEAL, do_combine, a, gen_helper_morello_unseal)
TRANS(CHKSSU, do_combine, a, gen_helper_morello_chkssu)

static bool trans_CPY_cap(DisasContext *s, arg_cap_rr *a)
{
    if (cap_access_check(s)) {
        set_cap(a->d, cap_fields(a->n, cap_value(a->n)));
    }
    return true;
}

static bool trans_CSEL_cap(DisasContext *s, arg_CSEL_cap *a)
{
    if (cap_access_check(s)) {
        CapFields n = cap_fields(a->n, cap_value(a->n));
        CapFields m = cap_fields(a->m, cap_value(a->m));
        TCGv_i64 holds = tcg_temp_new_i64();
        DisasCompare64 c;

        a64_test_cc(&c, a->cond);
        tcg_gen_setcondi_i64(c.cond, holds, c.value, 0);
        set_cap(a->d, (CapFields){
                          .value = either(holds, n.value, m.value),
                          .status = either(holds, n.status, m.status),
                          .meta = either(holds, n.meta, m.meta),
                          .base = either(holds, n.base, m.base),
                          .last = either(holds, n.last, m.last),
                      });
    }
    return true;
}

/* Capabilities order by their tags first, as two-bit numbers. */
static bool trans_SUBS_cap(DisasContext *s, arg_cap_rrr *a)
{
    TCGv_i64 tag_n, tag_m, n, m, result, mask;

    if (!cap_access_check(s)) {
        return true;
    }
    tag_n = cap_tag(a->n);
    tag_m = cap_tag(a->m);
    n = tcg_temp_new_i64();
    m = tcg_temp_new_i64();
    result = tcg_temp_new_i64();
    mask = tcg_temp_new_i64();

    tcg_gen_movcond_i64(TCG_COND_EQ, n, tag_n, tag_m, cap_value(a->n), tag_n);
    tcg_gen_movcond_i64(TCG_COND_EQ, m, tag_n, tag_m, cap_value(a->m), tag_m);
    tcg_gen_movcond_i64(TCG_COND_EQ, mask, tag_n, tag_m, tcg_constant_i64(-1),
                        tcg_constant_i64(3));
    gen_sub_CC(true, result, n, m);
    tcg_gen_and_i64(cpu_reg(s, a->d), result, mask);
    return true;
}

static bool trans_CHKEQ(DisasContext *s, arg_CHKEQ *a)
{
    if (cap_access_check(s)) {
        gen_helper_morello_chkeq(tcg_env, cap_operand(s, a->n),
                                 cap_operand(s, a->m));
    }
    return true;
}

static bool do_test(DisasContext *s, int n, void (*gen)(TCGv_env, TCGv_i32))
{
    if (cap_access_check(s)) {
        gen(tcg_env, cap_operand(s, n));
    }
    return true;
}

TRANS(CHKSLD, do_test, a->n, gen_helper_morello_chksld)
TRANS(CHKTGD, do_test, a->n, gen_helper_morello_chktgd)

static bool trans_CVT_to_ptr(DisasContext *s, arg_cap_rrr *a)
{
    if (cap_access_check(s)) {
        gen_helper_morello_to_pointer(cpu_reg(s, a->d), tcg_env,
                                      cap_operand(s, a->n),
                                      cap_operand(s, a->m));
    }
    return true;
}
