/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What translate-a64.c calls in Morello's part of the translator. That part is
 * included at its end, as translate.c.inc.
 */
#ifndef TARGET_ARM_MORELLO_TRANSLATE_H
#define TARGET_ARM_MORELLO_TRANSLATE_H

#include "branch.h"
#include "fault.h"
#include "sysregs.h"

#define MORELLO_FLAG(s, FIELD) FIELD_EX32((s)->morello.flags, MORELLO_TB, FIELD)

static inline bool dc_is_morello(DisasContext *s)
{
    return MORELLO_FLAG(s, PRESENT);
}

static inline void morello_init_disas_context(DisasContext *s, uint32_t flags)
{
    s->morello = (DisasMorello){
        .flags = flags,
        .integer_regs = FIELD_EX32(flags, MORELLO_TB, INTEGERS) ?
                            MAKE_64BIT_MASK(0, MORELLO_CSP) :
                            0,
        .sp_aligned = !FIELD_EX32(flags, MORELLO_TB, SP_ASKEW),
    };
}

/* A block may be chained only to one whose flags are the same on every pass. */
static inline bool morello_may_chain(DisasContext *s)
{
    return !MORELLO_FLAG(s, SP_ALIGN) || s->morello.sp_aligned ||
           !s->morello.sp_written;
}

/* Translate one instruction of a Morello CPU, whichever set it is from. */
static void morello_translate_insn(DisasContext *s, uint32_t insn);
static void gen_morello_exits(DisasContext *s);

/* Check the current A64 load or store. Returns the address to use. */
static TCGv_i64 gen_morello_access(DisasContext *s, TCGv_i64 addr,
                                   bool is_write, int size);
static void gen_morello_literal(DisasContext *s, TCGv_i64 addr, int size);
static TCGv_i64 gen_morello_store_exclusive(DisasContext *s, int rn, int size);
static void gen_morello_check_sp(DisasContext *s);

/* These are for every CPU. */
static void gen_leave_block(DisasContext *s, int64_t diff);
static void gen_writeback(DisasContext *s, int rn, TCGv_i64 addr);
static void gen_store_i64(DisasContext *s, TCGv_i64 val, TCGv_i64 addr,
                          int mmu_idx, MemOp memop);
static void gen_store_i128(DisasContext *s, TCGv_i128 val, TCGv_i64 addr,
                           MemOp memop);
static void gen_cmpxchg_i64(DisasContext *s, TCGv_i64 ret, TCGv_i64 addr,
                            TCGv_i64 cmp, TCGv_i64 val, MemOp memop);
static void gen_cmpxchg_i128(DisasContext *s, TCGv_i128 ret, TCGv_i64 addr,
                             TCGv_i128 cmp, TCGv_i128 val, MemOp memop);

/* Steps of handle_sys(). Each returns true if it completed the instruction. */
static bool gen_morello_sysreg(DisasContext *s, uint32_t key, bool isread,
                               int rt, uint32_t syndrome);
static bool gen_morello_system_trap(DisasContext *s, uint32_t key,
                                    uint32_t syndrome);
static bool gen_morello_system_op(DisasContext *s, uint32_t key, bool isread,
                                  int rt);

#endif
