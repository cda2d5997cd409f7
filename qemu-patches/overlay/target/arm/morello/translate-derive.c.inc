/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Pointer arithmetic and the setting of bounds, inline while the result stays
 * within a regular capability.
 *
 * Any other case takes a detour: code at the end of the block, which calls the
 * helper and leaves for the next instruction. So the usual path has no label,
 * and keeps its host registers. A derivation must be the last thing that its
 * instruction does.
 */

typedef void GenDeriveFn(TCGv_env, TCGv_i32, TCGv_i32, TCGv_i64);

typedef struct MorelloDetour {
    struct MorelloDetour *next;
    TCGLabel *label;
    GenDeriveFn *helper;
    int d, n;
    TCGv_i64 x;
    target_ulong pc_curr, pc_save;
} MorelloDetour;

static TCGLabel *prepare_detour(DisasContext *s, int d, int n, TCGv_i64 x,
                                GenDeriveFn *helper)
{
    MorelloDetour *detour = tcg_malloc(sizeof(*detour));

    *detour = (MorelloDetour){
        s->morello.detours, gen_new_label(), helper, d, n, x,
        s->pc_curr,         s->pc_save,
    };
    s->morello.detours = detour;
    return detour->label;
}

static void gen_detours(DisasContext *s)
{
    for (MorelloDetour *at = s->morello.detours; at; at = at->next) {
        DisasContext then = *s;

        then.pc_curr = at->pc_curr;
        then.pc_save = at->pc_save;
        gen_set_label(at->label);
        at->helper(tcg_env, cap_operand(&then, at->d),
                   cap_operand(&then, at->n), at->x);
        gen_a64_update_pc(&then, 4);
        /* As before a block's last instruction. The next may count on it. */
        tcg_gen_st8_i32(tcg_constant_i32(true), tcg_env,
                        cpu_state_offset(neg.can_do_io));
        tcg_gen_lookup_and_goto_ptr();
    }
}

/* Cd is Cn with another address. Without a tag, any address will do. */
static void gen_move(int d, int n, TCGv_i64 value, TCGLabel *detour)
{
    CapFields c = cap_fields(n, value);
    TCGv_i64 offset = tcg_temp_new_i64();
    TCGv_i64 length = tcg_temp_new_i64();
    TCGv_i64 unusual = tcg_temp_new_i64();

    tcg_gen_sub_i64(offset, value, c.base);
    tcg_gen_addi_i64(length, c.last, 1);
    tcg_gen_movcond_i64(TCG_COND_GTU, unusual, offset, length,
                        tcg_constant_i64(MORELLO_REG_TAG),
                        tcg_constant_i64(MORELLO_REG_IRREGULAR));
    tcg_gen_brcond_i64(TCG_COND_TSTNE, c.status, unusual, detour);
    if (d == n) {
        set_cap_value(d, value, c.status);
    } else {
        set_cap(d, c);
    }
}

/* Bounds so short that they have no exponent, and are always exact. */
static void gen_set_short_bounds(int d, int n, TCGv_i64 length,
                                 TCGLabel *detour)
{
    CapFields c = cap_fields(n, cap_value(n));
    TCGv_i64 last = tcg_temp_new_i64();
    TCGv_i64 t = tcg_temp_new_i64();

    tcg_gen_andi_i64(t, c.status, MORELLO_REG_TAG | MORELLO_REG_IRREGULAR);
    tcg_gen_brcondi_i64(TCG_COND_NE, t, MORELLO_REG_TAG, detour);
    tcg_gen_subi_i64(last, length, 1);
    tcg_gen_brcondi_i64(TCG_COND_GEU, last, BIT(R_CAP_META_TOP_LENGTH) - 1,
                        detour);
    tcg_gen_sub_i64(t, c.value, c.base);
    tcg_gen_brcond_i64(TCG_COND_GTU, t, c.last, detour);
    tcg_gen_add_i64(t, t, last);
    tcg_gen_brcond_i64(TCG_COND_GTU, t, c.last, detour);

    tcg_gen_add_i64(t, c.value, length);
    tcg_gen_deposit_i64(c.meta, c.meta, t, R_CAP_META_TOP_SHIFT,
                        R_CAP_META_TOP_LENGTH);
    tcg_gen_deposit_i64(c.meta, c.meta, c.value, R_CAP_META_BOTTOM_SHIFT,
                        R_CAP_META_BOTTOM_LENGTH);
    tcg_gen_ori_i64(c.meta, c.meta, R_CAP_META_EXP_ZERO_MASK);
    c.base = c.value;
    c.last = last;
    set_cap(d, c);
}

/* Do what @helper does: Cd = some function of Cn and @x. */
static void gen_derive(DisasContext *s, int d, int n, TCGv_i64 x,
                       GenDeriveFn *helper)
{
    bool usual = may_inline(s) && d != MORELLO_CZR && n != MORELLO_DDC;
    bool sets_bounds = helper == gen_helper_morello_scbnds ||
                       helper == gen_helper_morello_scbndse;

    if (usual && helper == gen_helper_morello_add) {
        TCGv_i64 value = tcg_temp_new_i64();

        if (n == MORELLO_PCC) {
            gen_pc_plus_diff(s, value, 0);
        }
        tcg_gen_add_i64(value, n == MORELLO_PCC ? value : cap_value(n), x);
        gen_move(d, n, value, prepare_detour(s, d, n, x, helper));
    } else if (usual && helper == gen_helper_morello_scvalue) {
        gen_move(d, n, x, prepare_detour(s, d, n, x, helper));
    } else if (usual && sets_bounds) {
        gen_set_short_bounds(d, n, x, prepare_detour(s, d, n, x, helper));
    } else {
        helper(tcg_env, cap_operand(s, d), cap_operand(s, n), x);
    }
}

/* Move the base register of a load or store to @addr. */
static void gen_writeback(DisasContext *s, int rn, TCGv_i64 addr)
{
    TCGv_i64 offset;

    if (!MORELLO_FLAG(s, C64)) {
        tcg_gen_mov_i64(cpu_reg_sp(s, rn), addr);
        return;
    }
    offset = tcg_temp_new_i64();
    tcg_gen_sub_i64(offset, addr, cpu_reg_sp(s, rn));
    if (may_inline(s)) {
        gen_move(rn, rn, addr,
                 prepare_detour(s, rn, rn, offset, gen_helper_morello_add));
    } else {
        gen_derive(s, rn, rn, offset, gen_helper_morello_add);
    }
}
