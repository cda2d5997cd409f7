/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Branches, and the other instructions that depend on PCC.
 */

enum {
    OP_BR,
    OP_BLR,
    OP_RET,
    OP_UNALLOCATED
};

static TCGv_i32 begin_branch(DisasContext *s, bool link, uint32_t how)
{
    gen_a64_update_pc(s, 0);
    return tcg_constant_i32(how | (link ? BRANCH_LINK : 0));
}

/* The helper has set the PC, and perhaps the flags of the next block. */
static bool end_branch(DisasContext *s)
{
    s->pc_save = -1;
    s->base.is_jmp = DISAS_JUMP;
    return true;
}

/* Go to @out unless @pc is in one of the whole pages that PCC may execute. */
static void gen_test_pcc_pages(TCGv_i64 pc, TCGLabel *out)
{
    TCGv_i64 offset = load_morello_field(morello_offset(pcc_pages_start));

    tcg_gen_sub_i64(offset, pc, offset);
    tcg_gen_brcond_i64(TCG_COND_GEU, offset,
                       load_morello_field(morello_offset(pcc_pages_size)), out);
}

static void gen_test_pcc_regular(TCGLabel *irregular)
{
    tcg_gen_brcondi_i64(TCG_COND_TSTNE, cap_status(MORELLO_PCC),
                        MORELLO_REG_IRREGULAR, irregular);
}

#define META_SENTRY ((uint64_t)CAP_OTYPE_RB << R_CAP_META_OTYPE_SHIFT)

/* The link of a call, from a PCC that is regular. */
static void gen_regular_link(DisasContext *s)
{
    CapFields link = cap_fields(MORELLO_PCC, tcg_temp_new_i64());

    gen_pc_plus_diff(s, link.value, 4 + MORELLO_FLAG(s, C64));
    if (MORELLO_FLAG(s, SBL)) {
        tcg_gen_ori_i64(link.meta, link.meta, META_SENTRY);
        link.status = tcg_constant_i64(MORELLO_REG_WIDE | MORELLO_REG_TAG |
                                       MORELLO_REG_IRREGULAR);
    }
    set_cap(30, link);
}

/* The link of BL and BLR. The PC must be up to date. */
static void gen_link(DisasContext *s)
{
    TCGLabel *slow, *done;

    if (!may_inline(s) || !MORELLO_FLAG(s, C64)) {
        gen_helper_morello_link(tcg_env);
        return;
    }
    slow = gen_new_label();
    done = gen_new_label();
    gen_test_pcc_regular(slow);
    gen_regular_link(s);
    tcg_gen_br(done);
    gen_set_label(slow);
    gen_helper_morello_link(tcg_env);
    gen_set_label(done);
}

/*
 * A branch within one program: to PCC itself with another address, perhaps as a
 * sentry. Only the PC changes. For any other target this emits what follows it.
 */
static void gen_branch_within_pcc(DisasContext *s, int n, bool link,
                                  bool needs_sentry)
{
    TCGv_i64 target = tcg_temp_new_i64();
    TCGv_i64 differs = cap_field(n, meta);
    TCGLabel *other = gen_new_label();

    tcg_gen_brcondi_i64(TCG_COND_TSTEQ, cap_status(n), MORELLO_REG_TAG, other);
    gen_test_pcc_regular(other);
    tcg_gen_xor_i64(differs, differs, cap_field(MORELLO_PCC, meta));
    tcg_gen_ori_i64(differs, differs, needs_sentry ? 0 : META_SENTRY);
    tcg_gen_brcondi_i64(TCG_COND_NE, differs, META_SENTRY, other);
    tcg_gen_xori_i64(target, cap_value(n), MORELLO_FLAG(s, C64));
    tcg_gen_brcondi_i64(TCG_COND_TSTNE, target, 1, other);
    gen_test_pcc_pages(target, other);
    if (link) {
        gen_regular_link(s);
    }
    tcg_gen_mov_i64(cpu_pc, target);
    tcg_gen_lookup_and_goto_ptr();
    gen_set_label(other);
}

static bool do_cap_branch(DisasContext *s, arg_cap_branch *a, uint32_t how)
{
    if (a->op == OP_UNALLOCATED ||
        ((how & BRANCH_MAY_RESTRICT) && MORELLO_FLAG(s, RESTRICTED))) {
        return false;
    }
    if (!cap_access_check(s)) {
        return true;
    }
    /* Above EL1 a branch may drop the top byte even of a regular address. */
    if (may_inline(s) && s->current_el < 2) {
        gen_branch_within_pcc(s, a->n, a->op == OP_BLR,
                              (how & BRANCH_WANTS_SENTRY) &&
                                  MORELLO_FLAG(s, SBL));
    }
    gen_helper_morello_branch(tcg_env, cap_operand(s, a->n),
                              begin_branch(s, a->op == OP_BLR, how));
    return end_branch(s);
}

TRANS(BR_cap, do_cap_branch, a, 0)
TRANS(BRS, do_cap_branch, a, BRANCH_WANTS_SENTRY)
TRANS(BRR, do_cap_branch, a, BRANCH_WANTS_SENTRY | BRANCH_MAY_RESTRICT)

static bool trans_BRS_pair(DisasContext *s, arg_BRS_pair *a)
{
    if (a->op == OP_UNALLOCATED) {
        return false;
    }
    if (!cap_access_check(s)) {
        return true;
    }
    gen_helper_morello_branch_sealed_pair(tcg_env, cap_operand(s, a->n),
                                          cap_operand(s, a->m),
                                          begin_branch(s, a->op == OP_BLR, 0));
    return end_branch(s);
}

static bool trans_BR_load(DisasContext *s, arg_BR_load *a)
{
    if (!cap_access_check(s)) {
        return true;
    }
    if (a->n == MORELLO_CSP) {
        gen_check_sp_alignment(s);
    }
    gen_helper_morello_load_branch(tcg_env, cap_operand(s, a->n),
                                   tcg_constant_i64(a->imm),
                                   begin_branch(s, a->link, 0));
    return end_branch(s);
}

static bool trans_LDPBR(DisasContext *s, arg_LDPBR *a)
{
    if (!cap_access_check(s)) {
        return true;
    }
    if (a->n == MORELLO_CSP) {
        gen_check_sp_alignment(s);
    }
    gen_helper_morello_load_pair_branch(tcg_env, cap_operand(s, a->n),
                                        cap_operand(s, a->t),
                                        begin_branch(s, a->link, 0));
    return end_branch(s);
}

static bool trans_BX(DisasContext *s, arg_BX *a)
{
    if (!cap_access_check(s)) {
        return true;
    }
    gen_a64_update_pc(s, 0);
    gen_helper_morello_switch_isa(tcg_env);
    return end_branch(s);
}

/* Set the PC for a direct branch that is not chained, so may leave the page. */
static void gen_leave_block(DisasContext *s, int64_t diff)
{
    if (MORELLO_FLAG(s, PCC_NARROW)) {
        if (may_inline(s)) {
            TCGv_i64 target = tcg_temp_new_i64();
            TCGLabel *outside = gen_new_label();

            gen_pc_plus_diff(s, target, diff);
            gen_test_pcc_pages(target, outside);
            tcg_gen_mov_i64(cpu_pc, target);
            tcg_gen_lookup_and_goto_ptr();
            gen_set_label(outside);
        }
        gen_a64_update_pc(s, 0);
        gen_helper_morello_branch_relative(tcg_env, tcg_constant_i64(diff));
        s->pc_save = -1;
    } else {
        gen_a64_update_pc(s, diff);
    }
}

/* Are code addresses anything other than the plain integers of A64? */
static bool pcc_changes_a64(DisasContext *s)
{
    return MORELLO_FLAG(s, C64) || MORELLO_FLAG(s, PCCBO);
}

static bool trans_BL_morello(DisasContext *s, arg_BL_morello *a)
{
    if (!pcc_changes_a64(s)) {
        return false;
    }
    gen_a64_update_pc(s, 0);
    gen_link(s);
    gen_goto_tb(s, 0, a->imm);
    return true;
}

static bool trans_BR_morello(DisasContext *s, arg_cap_branch *a)
{
    TCGv_i64 target;

    if (a->op == OP_UNALLOCATED || !pcc_changes_a64(s)) {
        return false;
    }
    target = read_cpu_reg(s, a->n, true);
    gen_a64_update_pc(s, 0);
    if (a->op == OP_BLR) {
        gen_link(s);
    }
    if (MORELLO_FLAG(s, PCCBO)) {
        gen_helper_morello_branch_offset(tcg_env, target);
    } else {
        gen_a64_set_pc(s, target);
    }
    return end_branch(s);
}

static void gen_adr_c64(DisasContext *s, arg_ADR_morello *a)
{
    int d = cap_or_czr(s, a->d);

    if (!a->page) {
        gen_derive(s, d, MORELLO_PCC, tcg_constant_i64(a->imm),
                   gen_helper_morello_add);
    } else if (a->imm < 0) {
        /* What is the sign in A64 selects ADRP, with one bit less of reach. */
        int64_t pages = sextract64(a->imm, 0, 20);

        gen_derive(s, d, MORELLO_PCC,
                   tcg_constant_i64(pages * 4096 - s->pc_curr % 4096),
                   gen_helper_morello_add);
    } else {
        gen_helper_morello_adrdp(tcg_env, cap_operand(s, d),
                                 tcg_constant_i64((int64_t)a->imm << 12));
    }
}

static bool trans_ADR_morello(DisasContext *s, arg_ADR_morello *a)
{
    TCGv_i64 offset;

    if (!pcc_changes_a64(s)) {
        return false;
    }
    if (MORELLO_FLAG(s, C64)) {
        gen_adr_c64(s, a);
        return true;
    }
    offset = tcg_temp_new_i64();
    gen_pc_plus_diff(s, offset, 0);
    tcg_gen_sub_i64(offset, offset, cap_base(MORELLO_PCC));
    if (a->page) {
        tcg_gen_andi_i64(offset, offset, -4096);
    }
    tcg_gen_addi_i64(cpu_reg(s, a->d), offset,
                     (int64_t)a->imm << (a->page ? 12 : 0));
    return true;
}
