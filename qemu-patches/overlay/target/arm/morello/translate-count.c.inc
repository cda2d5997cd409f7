/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The exact counters' share of generated code. There is none while they are off.
 */

#define INSN_YIELD 0xd503203f

#define load_counter(FIELD) gen_load_counter(offsetof(Counters, FIELD))
#define store_counter(FIELD, value)                    \
    tcg_gen_st_i64(value, tcg_constant_ptr(&counters), \
                   offsetof(Counters, FIELD))

static TCGv_i64 gen_load_counter(size_t offset)
{
    TCGv_i64 t = tcg_temp_new_i64();

    tcg_gen_ld_i64(t, tcg_constant_ptr(&counters), offset);
    return t;
}

/* If this hint ends a turn of a spin, take that turn's instructions back. */
static void gen_spin_hint(DisasContext *s, TCGv_i64 count)
{
    TCGv_i64 pc = tcg_temp_new_i64();
    TCGv_i64 spun = tcg_temp_new_i64();

    gen_pc_plus_diff(s, pc, 0);
    tcg_gen_setcond_i64(TCG_COND_EQ, spun, pc, load_counter(hint_pc));
    tcg_gen_movcond_i64(TCG_COND_NE, count, spun, tcg_constant_i64(0),
                        load_counter(instructions_at_hint), count);
    store_counter(hint_pc, pc);
    store_counter(instructions_at_hint, count);
    store_counter(hint_ended_spin, spun);
}

/*
 * Count the instruction that was just translated. That happens at its end,
 * because QEMU begins some twice, such as an access that turns out to be to a
 * device. One that leaves the block by itself has no end, and counts first.
 */
static void gen_count(DisasContext *s, uint32_t insn)
{
    TCGv_i64 count;

    if (s->base.is_jmp == DISAS_NORETURN) {
        tcg_ctx->emit_before_op = QTAILQ_NEXT(s->base.insn_start, link);
    }
    count = load_counter(instructions);
    tcg_gen_addi_i64(count, count, 1);
    if (insn == INSN_YIELD) {
        gen_spin_hint(s, count);
    }
    store_counter(instructions, count);
    tcg_ctx->emit_before_op = NULL;
}
