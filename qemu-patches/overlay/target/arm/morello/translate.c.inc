/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Morello's part of the A64 translator, included by translate-a64.c.
 */

static int cap_or_czr(DisasContext *s, int reg)
{
    return reg == 31 ? MORELLO_CZR : reg;
}

static int reg_ddc(DisasContext *s)
{
    return MORELLO_DDC;
}

static int reg_pcc(DisasContext *s)
{
    return MORELLO_PCC;
}

static int reg_czr(DisasContext *s)
{
    return MORELLO_CZR;
}

static int times_16(DisasContext *s, int x)
{
    return x * 16;
}

/* An index is extended from 32 or 64 bits: the option's middle bit is set. */
static int index_option(DisasContext *s, int x)
{
    return (x & 2) << 1 | 2 | (x & 1);
}

#include "exec/tlb-common.h"
#include "system/counters.h"
#include "system/ram-tags-page.h"
#include "tcg/tcg-internal.h"
#include "decode-morello.c.inc"

#define morello_offset(FIELD) offsetof(CPUARMState, morello.FIELD)
#define cpu_state_offset(FIELD) \
    (offsetof(ArchCPU, parent_obj.FIELD) - offsetof(ArchCPU, env))

/* CheckCapabilitiesEnabled(). Like fp_access_check(), false means "trapped". */
static bool cap_access_check(DisasContext *s)
{
    int el = MORELLO_FLAG(s, TRAP_EL);

    if (el) {
        gen_exception_insn_el(s, 0, EXCP_UDEF,
                              EC_CAPABILITYTRAP << ARM_EL_EC_SHIFT | ARM_EL_IL,
                              el);
    }
    return !el;
}

/* A register number for a helper. If it is PCC, the helper will need the PC. */
static TCGv_i32 cap_operand(DisasContext *s, int reg)
{
    if (reg == MORELLO_PCC) {
        gen_a64_update_pc(s, 0);
    }
    s->morello.csp_operand |= reg == MORELLO_CSP;
    return tcg_constant_i32(reg);
}

/* The X register that a TCG op's argument is, or -1. */
static int x_register_of(TCGArg arg)
{
    ptrdiff_t reg = arg_temp(arg) - tcgv_i64_temp(cpu_X[0]);

    QEMU_BUILD_BUG_ON(TCG_TARGET_REG_BITS != 64);
    return reg >= 0 && reg < ARRAY_SIZE(cpu_X) ? reg : -1;
}

static int outputs_of(TCGOp *op)
{
    return op->opc == INDEX_op_call ? TCGOP_CALLO(op) :
                                      tcg_op_defs[op->opc].nb_oargs;
}

#include "translate-fields.c.inc"
#include "translate-check.c.inc"
#include "translate-derive.c.inc"
#include "translate-tags.c.inc"
#include "translate-branch.c.inc"
#include "translate-count.c.inc"
#include "translate-memory.c.inc"
#include "translate-register.c.inc"
#include "translate-system.c.inc"
#include "translate-writes.c.inc"

static void gen_morello_exits(DisasContext *s)
{
    gen_fault_exits(s);
    gen_detours(s);
}

static void morello_translate_insn(DisasContext *s, uint32_t insn)
{
    if (MORELLO_FLAG(s, PCC_EDGE)) {
        TCGv_i64 pc = tcg_temp_new_i64();

        gen_pc_plus_diff(s, pc, 0);
        gen_check(s, CHECK_FETCH, MORELLO_PCC, pc, 4);
    }
    if (!disas_morello(s, insn) && !disas_a64(s, insn)) {
        unallocated_encoding(s);
    }
    follow_writes(s);
    if (counters.enabled) {
        gen_count(s, insn);
    }
}
