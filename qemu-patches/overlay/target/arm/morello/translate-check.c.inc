/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The checks of data accesses, inline in generated code.
 *
 * A check that fails never comes back, so it is a branch to an exit at the end
 * of the block. The path that passes has no label, keeps its registers, and
 * notes nothing for the fault's sake: the exit has the instruction run again in
 * a block of its own, and only such a block keeps the address that it checks.
 */

typedef struct MorelloExit {
    struct MorelloExit *next;
    TCGLabel *label;
    TCGv_i64 addr; /* null if the instruction is to run again */
    uint32_t desc;
} MorelloExit;

/* Under -icount, running an instruction again could overdraw the budget. */
static bool faults_at_once(DisasContext *s)
{
    return s->base.max_insns == 1 || (tb_cflags(s->base.tb) & CF_USE_ICOUNT);
}

/*
 * Whether the usual case of an instruction may be done inline. A block of one
 * instruction leaves all to the helpers, so -accel tcg,one-insn-per-tb=on gives
 * something to compare with. The counters would miss a detour.
 */
static bool may_inline(DisasContext *s)
{
    return !faults_at_once(s) && !counters.enabled &&
           !MORELLO_FLAG(s, PCC_EDGE);
}

/* Make the exit for a check, and return its label. */
static TCGLabel *prepare_fault(DisasContext *s, MorelloCheck kind, int reg,
                               TCGv_i64 addr, int size)
{
    MorelloExit *exit = tcg_malloc(sizeof(*exit));
    uint32_t desc = 0;

    desc = FIELD_DP32(desc, CHECK_DESC, PC, s->pc_curr);
    desc = FIELD_DP32(desc, CHECK_DESC, KIND, kind);
    desc = FIELD_DP32(desc, CHECK_DESC, REG, reg);
    desc = FIELD_DP32(desc, CHECK_DESC, SIZE, size);
    *exit = (MorelloExit){ s->morello.exits, gen_new_label(), NULL, desc };
    s->morello.exits = exit;
    if (faults_at_once(s)) {
        exit->addr = tcg_temp_new_i64();
        tcg_gen_mov_i64(exit->addr, addr);
    }
    return exit->label;
}

static void gen_fault_exits(DisasContext *s)
{
    for (MorelloExit *exit = s->morello.exits; exit; exit = exit->next) {
        TCGv_i32 desc = tcg_constant_i32(exit->desc);

        gen_set_label(exit->label);
        if (exit->addr) {
            gen_helper_morello_check_failed(tcg_env, exit->addr, desc);
        } else {
            gen_helper_morello_check_again(tcg_env, desc);
        }
    }
}

static uint8_t status_needed(MorelloCheck kind)
{
    switch (morello_check_perms(kind)) {
    case CAP_PERM_LOAD:
        return MORELLO_REG_CAN_LOAD;
    case CAP_PERM_STORE:
        return MORELLO_REG_CAN_STORE;
    default:
        return MORELLO_REG_CAN_EXECUTE;
    }
}

/*
 * Which X register is @addr a small constant away from, as the instruction
 * found it? Returns -1 if none.
 */
static int base_register_of(DisasContext *s, TCGv_i64 addr, int32_t *offset)
{
    TCGArg value = tcgv_i64_arg(addr);

    *offset = 0;
    for (TCGOp *op = tcg_last_op(); op != s->base.insn_start;
         op = QTAILQ_PREV(op, link)) {
        if (op->opc == INDEX_op_call || op->opc == INDEX_op_set_label) {
            return -1;
        }
        for (int i = 0; i < outputs_of(op); i++) {
            if (op->args[i] != value) {
                continue;
            }
            if (op->opc == INDEX_op_add_i64 &&
                arg_temp(op->args[2])->kind == TEMP_CONST &&
                arg_temp(op->args[2])->val ==
                    (int16_t)arg_temp(op->args[2])->val) {
                *offset += arg_temp(op->args[2])->val;
            } else if (op->opc != INDEX_op_mov_i64) {
                return -1;
            }
            value = op->args[1];
        }
    }
    return x_register_of(value);
}

/*
 * One comparison. Where it can, it asks for a margin on both sides, which then
 * covers the block's later accesses from the same register. A legal access that
 * has no such margin passes on its second run.
 */
static void gen_check_power_of_two(DisasContext *s, MorelloCheck kind,
                                   TCGv_i64 addr, int size)
{
    enum {
        REACH = 192,
        MARGIN = REACH + MORELLO_MAX_ACCESS,
        WORTH_IT_LOG2 = 16
    };
    DisasMorello *m = &s->morello;
    int log2 = MORELLO_FLAG(s, DDC_LOG2);
    /* With bit 55 set an address is out, whatever its top byte counts for. */
    int ignored = s->tbid & 1 ? 8 : 0;
    uint64_t lowest = 0, highest = BIT_ULL(log2) - size;
    int32_t offset;
    int base = base_register_of(s, addr, &offset);
    TCGv_i64 t;

    if (base >= 0 && log2 >= WORTH_IT_LOG2 && !faults_at_once(s)) {
        if (extract32(m->near_ddc_regs, base, 1) &&
            abs(offset - m->near_ddc_offset[base]) <= REACH) {
            return;
        }
        m->near_ddc_regs |= 1u << base;
        m->near_ddc_offset[base] = offset;
        lowest = MARGIN;
        highest = BIT_ULL(log2) - MARGIN;
    }
    t = tcg_temp_new_i64();
    tcg_gen_subi_i64(t, addr, lowest);
    tcg_gen_shli_i64(t, t, ignored);
    tcg_gen_brcondi_i64(TCG_COND_GTU, t, (highest - lowest) << ignored,
                        prepare_fault(s, kind, MORELLO_DDC, addr, size));
}

/* Go to @out unless @size bytes at @addr are within @reg, which has a tag. */
static void gen_test_bounds(int reg, TCGv_i64 addr, int size, TCGLabel *out)
{
    TCGv_i64 offset = cap_base(reg), last = cap_last(reg);

    tcg_gen_sub_i64(offset, addr, offset);
    tcg_gen_brcond_i64(TCG_COND_GTU, offset, last, out);
    if (size > 1) {
        tcg_gen_sub_i64(last, last, offset);
        tcg_gen_brcondi_i64(TCG_COND_LTU, last, size - 1, out);
    }
}

/* Fault unless capability register @reg allows @size bytes at @addr. */
static void gen_check(DisasContext *s, MorelloCheck kind, int reg,
                      TCGv_i64 addr, int size)
{
    MorelloDDCShape shape =
        reg == MORELLO_DDC ? MORELLO_FLAG(s, DDC_SHAPE) : DDC_ANY;
    TCGv_i64 offset, last;
    TCGLabel *fault;

    assert(size <= MORELLO_MAX_ACCESS);
    if (shape == DDC_UNBOUNDED) {
        return;
    }
    if (shape == DDC_POWER_OF_TWO && !morello_checks_line(kind)) {
        gen_check_power_of_two(s, kind, addr, size);
        return;
    }
    fault = prepare_fault(s, kind, reg, addr, size);
    offset = tcg_temp_new_i64();
    /* This reads its source twice, so it cannot work in place. */
    gen_top_byte_ignore(s, offset, addr, s->tbid);
    if (morello_checks_line(kind)) {
        tcg_gen_andi_i64(offset, offset, -MORELLO_LINE_SIZE);
    }
    if (shape != DDC_ANY) {
        last = cap_last(reg);
        tcg_gen_subi_i64(last, last, size - 1);
        tcg_gen_brcond_i64(TCG_COND_GTU, offset, last, fault);
        return;
    }
    tcg_gen_brcondi_i64(TCG_COND_TSTEQ, cap_status(reg), status_needed(kind),
                        fault);
    gen_test_bounds(reg, offset, size, fault);
}

static void gen_check_alignment(DisasContext *s, MorelloCheck kind,
                                TCGv_i64 addr, int size)
{
    tcg_gen_brcondi_i64(TCG_COND_TSTNE, addr, size - 1,
                        prepare_fault(s, kind, 0, addr, size));
}

static void gen_morello_check_sp(DisasContext *s)
{
    if (MORELLO_FLAG(s, SP_ALIGN) && !s->morello.sp_aligned) {
        gen_check_alignment(s, CHECK_SP_ALIGNMENT, cpu_X[MORELLO_CSP], 16);
        s->morello.sp_aligned = true;
    }
}

/*
 * The capability that authorises an access based on @rn. A64 takes the base as
 * an integer under DDC and C64 as a capability; the alternate forms swap that.
 */
static int authority_of(DisasContext *s, int rn, bool alt)
{
    return MORELLO_FLAG(s, C64) != alt ? rn : MORELLO_DDC;
}

/* VAddress(), in a new temporary. */
static TCGv_i64 gen_address(DisasContext *s, int authority, TCGv_i64 addr)
{
    TCGv_i64 result = tcg_temp_new_i64();

    if (authority == MORELLO_DDC && MORELLO_FLAG(s, DDCBO)) {
        tcg_gen_add_i64(result, addr, cap_base(MORELLO_DDC));
    } else {
        tcg_gen_mov_i64(result, addr);
    }
    return result;
}

static TCGv_i64 gen_morello_access(DisasContext *s, TCGv_i64 addr,
                                   bool is_write, int size)
{
    /* Every A64 load and store with a base register has it in bits 9:5. */
    int authority = authority_of(s, extract32(s->insn, 5, 5), false);

    addr = gen_address(s, authority, addr);
    gen_check(s, is_write ? CHECK_STORE : CHECK_LOAD, authority, addr, size);
    return addr;
}

static void gen_morello_literal(DisasContext *s, TCGv_i64 addr, int size)
{
    if (dc_is_morello(s)) {
        gen_check(s, CHECK_LOAD, MORELLO_PCC, addr, size);
    }
}

/* A store-exclusive makes these checks even if it is not going to store. */
static TCGv_i64 gen_morello_store_exclusive(DisasContext *s, int rn, int size)
{
    TCGv_i64 addr = gen_morello_access(s, cpu_reg_sp(s, rn), true, size);

    gen_check_alignment(s, CHECK_STORE_ALIGNMENT, addr, size);
    return addr;
}

/*
 * TCG's compare-and-swap counts as a write even when it fails, which would
 * clear a tag that the architecture keeps. So on Morello, compare first.
 */
static void gen_prepare_cmpxchg(DisasContext *s, TCGv_i64 addr, MemOp memop)
{
    if (tb_cflags(s->base.tb) & CF_PARALLEL) {
        MemOpIdx oi = make_memop_idx(memop, get_mem_index(s));

        gen_helper_morello_probe_atomic(tcg_env, addr, tcg_constant_i32(oi));
    }
}

static void gen_failed_cmpxchg(DisasContext *s, TCGLabel *differs,
                               TCGv_i64 addr, MemOp memop)
{
    MemOpIdx oi = make_memop_idx(memop, get_mem_index(s));
    TCGLabel *done = gen_new_label();

    tcg_gen_br(done);
    gen_set_label(differs);
    gen_helper_morello_probe_store(tcg_env, addr, tcg_constant_i32(oi));
    gen_set_label(done);
}

static void gen_cmpxchg_i64(DisasContext *s, TCGv_i64 ret, TCGv_i64 addr,
                            TCGv_i64 cmp, TCGv_i64 val, MemOp memop)
{
    int mmu_idx = get_mem_index(s);
    TCGv_i64 old, expected;
    TCGLabel *differs;

    if (!dc_is_morello(s)) {
        tcg_gen_atomic_cmpxchg_i64(ret, addr, cmp, val, mmu_idx, memop);
        return;
    }
    old = tcg_temp_new_i64();
    expected = tcg_temp_new_i64();
    differs = gen_new_label();

    tcg_gen_ext_i64(expected, cmp, memop & MO_SIZE);
    gen_prepare_cmpxchg(s, addr, memop);
    tcg_gen_qemu_ld_i64(old, addr, mmu_idx, memop);
    tcg_gen_brcond_i64(TCG_COND_NE, old, expected, differs);
    if (tb_cflags(s->base.tb) & CF_PARALLEL) {
        tcg_gen_atomic_cmpxchg_i64(old, addr, expected, val, mmu_idx, memop);
    } else {
        tcg_gen_qemu_st_i64(val, addr, mmu_idx, memop);
    }
    gen_failed_cmpxchg(s, differs, addr, memop);
    tcg_gen_mov_i64(ret, old);
}

static void gen_cmpxchg_i128(DisasContext *s, TCGv_i128 ret, TCGv_i64 addr,
                             TCGv_i128 cmp, TCGv_i128 val, MemOp memop)
{
    int mmu_idx = get_mem_index(s);
    TCGv_i64 found[2], expected[2];
    TCGLabel *differs;
    TCGv_i128 old;

    if (!dc_is_morello(s)) {
        tcg_gen_atomic_cmpxchg_i128(ret, addr, cmp, val, mmu_idx, memop);
        return;
    }
    for (int i = 0; i < 2; i++) {
        found[i] = tcg_temp_new_i64();
        expected[i] = tcg_temp_new_i64();
    }
    old = tcg_temp_new_i128();
    differs = gen_new_label();

    gen_prepare_cmpxchg(s, addr, memop);
    tcg_gen_qemu_ld_i128(old, addr, mmu_idx, memop);
    tcg_gen_extr_i128_i64(found[0], found[1], old);
    tcg_gen_extr_i128_i64(expected[0], expected[1], cmp);
    for (int i = 0; i < 2; i++) {
        tcg_gen_brcond_i64(TCG_COND_NE, found[i], expected[i], differs);
    }
    if (tb_cflags(s->base.tb) & CF_PARALLEL) {
        tcg_gen_atomic_cmpxchg_i128(old, addr, cmp, val, mmu_idx, memop);
    } else {
        tcg_gen_qemu_st_i128(val, addr, mmu_idx, memop);
    }
    gen_failed_cmpxchg(s, differs, addr, memop);
    tcg_gen_mov_i128(ret, old);
}
