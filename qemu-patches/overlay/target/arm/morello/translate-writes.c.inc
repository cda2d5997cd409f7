/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an instruction has written. Rather than trust hundreds of trans_
 * functions to say so, look at the ops that it produced.
 */

static bool may_write_registers(DisasContext *s, TCGOp *op)
{
    return op->opc == INDEX_op_call && !s->morello.writes_stated &&
           !(tcg_call_flags(op) &
             (TCG_CALL_NO_WRITE_GLOBALS | TCG_CALL_NO_READ_GLOBALS));
}

/* The register whose status an op of set_cap() stores, or -1. */
static int status_stored_by(TCGOp *op)
{
    ptrdiff_t reg;

    if (!op || op->opc != INDEX_op_st8_i64 ||
        op->args[1] != tcgv_ptr_arg(tcg_env)) {
        return -1;
    }
    reg = op->args[2] - morello_offset(status);
    return reg >= 0 && reg <= MORELLO_CSP ? reg : -1;
}

/* At the instruction's start, so that it happens on every path. */
static void gen_leave_integers(DisasContext *s)
{
    if (MORELLO_FLAG(s, INTEGERS)) {
        s->morello.flags &= ~R_MORELLO_TB_INTEGERS_MASK;
        tcg_ctx->emit_before_op = QTAILQ_NEXT(s->base.insn_start, link);
        tcg_gen_st_i32(tcg_constant_i32(0), tcg_env,
                       morello_offset(integers_flag));
        tcg_ctx->emit_before_op = NULL;
    }
}

/*
 * An integer write to Xn clears the rest of Cn, so follow it with a store to its
 * status. A block needs that store once for each register, until it makes a
 * capability or calls a helper that could. Returns whether SP was written.
 */
static bool clear_written_registers(DisasContext *s)
{
    uint32_t on_every_path = s->morello.integer_regs;
    uint32_t integers = on_every_path;
    /* An inline transfer has no check that only one of its paths makes. */
    uint32_t near_on_every_path = s->morello.writes_stated ? UINT32_MAX : 0;
    bool wrote_sp = false;
    TCGOp *op, *next;

    for (op = s->base.insn_start; op; op = next) {
        next = QTAILQ_NEXT(op, link);
        if (may_write_registers(s, op)) {
            integers = on_every_path = s->morello.near_ddc_regs = 0;
            wrote_sp |= s->morello.csp_operand;
            gen_leave_integers(s);
        } else if (op->opc == INDEX_op_set_label) {
            integers = on_every_path;
            s->morello.near_ddc_regs &= near_on_every_path;
        } else if (status_stored_by(op) >= 0) {
            on_every_path &= ~(1u << status_stored_by(op));
            integers &= ~(1u << status_stored_by(op));
            gen_leave_integers(s);
        }
        for (int i = 0; i < outputs_of(op); i++) {
            int reg = x_register_of(op->args[i]);

            if (reg < 0) {
                continue;
            }
            wrote_sp |= reg == MORELLO_CSP;
            s->morello.near_ddc_regs &= ~(1u << reg);
            if (!extract32(integers, reg, 1) && status_stored_by(next) != reg) {
                integers |= 1u << reg;
                tcg_ctx->emit_before_op = next;
                tcg_gen_st8_i32(tcg_constant_i32(0), tcg_env,
                                morello_offset(status[reg]));
                tcg_ctx->emit_before_op = NULL;
            }
        }
    }
    s->morello.integer_regs = integers;
    return wrote_sp;
}

static bool is_multiple_of_16(TCGTempSet *known, TCGArg arg)
{
    TCGTemp *temp = arg_temp(arg);

    return temp->kind == TEMP_CONST ? temp->val % 16 == 0 :
                                      test_bit(temp_idx(temp), known->l);
}

/*
 * Does an aligned SP stay so? It does if it only moves by multiples of 16. All
 * branches go forward, so a temp is such a multiple if each write so far was.
 */
static bool keeps_sp_aligned(DisasContext *s)
{
    size_t sp = temp_idx(tcgv_i64_temp(cpu_X[MORELLO_CSP]));
    TCGTempSet known = {}, spoilt = {};

    set_bit(sp, known.l);
    for (TCGOp *op = s->base.insn_start; op; op = QTAILQ_NEXT(op, link)) {
        bool multiple = false;

        if (may_write_registers(s, op)) {
            return false;
        } else if (op->opc == INDEX_op_mov_i64) {
            multiple = is_multiple_of_16(&known, op->args[1]);
        } else if (op->opc == INDEX_op_add_i64 || op->opc == INDEX_op_sub_i64) {
            multiple = is_multiple_of_16(&known, op->args[1]) &&
                       is_multiple_of_16(&known, op->args[2]);
        }
        for (int i = 0; i < outputs_of(op); i++) {
            TCGTemp *temp = arg_temp(op->args[i]);

            /* Another register has a value from before, of which nothing is known. */
            if (!multiple ||
                (temp->kind == TEMP_GLOBAL && temp_idx(temp) != sp)) {
                set_bit(temp_idx(temp), spoilt.l);
            }
            (test_bit(temp_idx(temp), spoilt.l) ? clear_bit : set_bit)(
                temp_idx(temp), known.l);
        }
    }
    return test_bit(sp, known.l);
}

static void follow_writes(DisasContext *s)
{
    DisasMorello *m = &s->morello;

    if (clear_written_registers(s)) {
        m->sp_written = true;
        m->sp_aligned = m->sp_aligned && keeps_sp_aligned(s);
    }
    m->csp_operand = m->writes_stated = false;
}
