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

static bool do_cap_branch(DisasContext *s, arg_cap_branch *a, uint32_t how)
{
    if (a->op == OP_UNALLOCATED ||
        ((how & BRANCH_MAY_RESTRICT) && MORELLO_FLAG(s, RESTRICTED))) {
        return false;
    }
    if (!cap_access_check(s)) {
        return true;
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
    gen_helper_morello_link(tcg_env);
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
        gen_helper_morello_link(tcg_env);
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
    TCGv_i32 d = cap_operand(s, cap_or_czr(s, a->d));

    if (!a->page) {
        gen_helper_morello_add(tcg_env, d, cap_operand(s, MORELLO_PCC),
                               tcg_constant_i64(a->imm));
    } else if (a->imm < 0) {
        /* What is the sign in A64 selects ADRP, with one bit less of reach. */
        gen_helper_morello_adrp(
            tcg_env, d, cap_operand(s, MORELLO_PCC),
            tcg_constant_i64(sextract64(a->imm, 0, 20) << 12));
    } else {
        gen_helper_morello_adrp(tcg_env, d, cap_operand(s, MORELLO_DDC),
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
    tcg_gen_sub_i64(offset, offset,
                    load_morello_field(morello_offset(base[MORELLO_PCC])));
    if (a->page) {
        tcg_gen_andi_i64(offset, offset, -4096);
    }
    tcg_gen_addi_i64(cpu_reg(s, a->d), offset,
                     (int64_t)a->imm << (a->page ? 12 : 0));
    return true;
}
