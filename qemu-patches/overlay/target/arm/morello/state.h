/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What Morello adds to CPUARMState and to the translator's context.
 */
#ifndef TARGET_ARM_MORELLO_STATE_H
#define TARGET_ARM_MORELLO_STATE_H

#include "capability.h"

/* The capability registers in use. Numbers below 31 are C0 to C30. */
enum {
    MORELLO_CSP = 31,
    MORELLO_DDC,
    MORELLO_PCC,
    MORELLO_CZR, /* reads as null, ignores writes */
    MORELLO_NUM_REGS,
};

/*
 * A register's status byte. Zero means a plain integer, so all that an integer
 * write must do to bits 128:64 is to store one zero byte.
 */
enum {
    MORELLO_REG_WIDE = 1 << 0, /* meta[] is in use; otherwise it reads as 0 */
    MORELLO_REG_TAG = 1 << 1,
    /*
     * Tagged, unsealed, with this permission and at least a byte in bounds.
     * They are in the order of a capability's three highest bits.
     */
    MORELLO_REG_CAN_EXECUTE = 1 << 2,
    MORELLO_REG_CAN_STORE = 1 << 3,
    MORELLO_REG_CAN_LOAD = 1 << 4,
    /*
     * Tagged, but left to the helpers: it is sealed or empty, or its bounds are
     * huge, or leave the half of the address space that its address is in. Any
     * other keeps its tag and status wherever it moves within its bounds.
     */
    MORELLO_REG_IRREGULAR = 1 << 5,
    /*
     * It may load, or store, every capability unchanged. And it is regular or
     * covers all memory, so whether the top byte is ignored makes no difference
     * to an aligned address that is in bounds.
     */
    MORELLO_REG_LOADS_CAPS = 1 << 6,
    MORELLO_REG_STORES_CAPS = 1 << 7,
};

/* The system registers that Morello adds or widens. Banks run in EL order. */
typedef enum MorelloSysReg {
    MORELLO_CELR_EL1,
    MORELLO_CVBAR_EL1 = MORELLO_CELR_EL1 + 3,
    MORELLO_CSP_EL0 = MORELLO_CVBAR_EL1 + 3,
    MORELLO_DDC_EL0 = MORELLO_CSP_EL0 + 4,
    MORELLO_CTPIDR_EL0 = MORELLO_DDC_EL0 + 4,
    MORELLO_CTPIDRRO_EL0 = MORELLO_CTPIDR_EL0 + 4,
    MORELLO_RCSP_EL0,
    MORELLO_RDDC_EL0,
    MORELLO_RCTPIDR_EL0,
    MORELLO_CID_EL0,
    /* Control registers, which are integers. */
    MORELLO_CCTLR_EL0,
    MORELLO_CHCR_EL2 = MORELLO_CCTLR_EL0 + 4,
    MORELLO_CSCR_EL3,
    MORELLO_NUM_SYSREGS,
} MorelloSysReg;

typedef struct CPUMorelloState {
    /*
     * Bits 63:0 of C0 to C30 and CSP are xregs[], and those of PCC are pc.
     * Bounds are decoded when a register is written, so that generated code
     * checks an access with two comparisons. For C0 to CSP they are valid only
     * under MORELLO_REG_TAG.
     */
    uint8_t status[MORELLO_NUM_REGS];
    uint64_t meta[MORELLO_NUM_REGS];
    uint64_t base[MORELLO_NUM_REGS];
    uint64_t last[MORELLO_NUM_REGS]; /* offset of the last byte in bounds */
    uint64_t ddc_value;

    /*
     * Ordinary branches change only pc. Whether PCC kept its tag is worked out
     * when someone asks, from the address at which it was installed.
     */
    uint64_t pcc_entry;
    /* The whole pages that PCC may execute: there no fetch needs a check. */
    uint64_t pcc_pages_start;
    uint64_t pcc_pages_size;

    /* Where the base architecture has the register, value lives there. */
    Capability sys[MORELLO_NUM_SYSREGS];

    /* What the last load-exclusive of capabilities found in memory. */
    Capability exclusive[2];

    /*
     * The INTEGERS flag, in its place. Only a return to EL0 sets it, and it is
     * cleared before anything that might make a capability. So its value at the
     * end of a block never depends on data.
     */
    uint32_t integers_flag;

    /* The last page of the address space has been used: see morello_tlb_fill. */
    bool may_wrap;
} CPUMorelloState;

/* The MORELLO field of the translation block's flags. */
FIELD(MORELLO_TB, PRESENT, 0, 1)
FIELD(MORELLO_TB, C64, 1, 1)
FIELD(MORELLO_TB, RESTRICTED, 2, 1)
FIELD(MORELLO_TB, SYSTEM, 3, 1)  /* PCC may use system registers */
FIELD(MORELLO_TB, TRAP_EL, 4, 2) /* where Morello instructions trap, or 0 */
FIELD(MORELLO_TB, DDCBO, 6, 1)
FIELD(MORELLO_TB, PCCBO, 7, 1)
FIELD(MORELLO_TB, PERMVCT, 8, 1)
FIELD(MORELLO_TB, SPSEL, 9, 1)
FIELD(MORELLO_TB, SP_ALIGN, 10, 1)
FIELD(MORELLO_TB, E2H, 11, 1)
FIELD(MORELLO_TB, DDC_SHAPE, 12, 2)
FIELD(MORELLO_TB, DDC_LOG2, 14, 6) /* of its length, for DDC_POWER_OF_TWO */
/* A direct branch might take PCC so far from its bounds that it loses its tag. */
FIELD(MORELLO_TB, PCC_NARROW, 20, 1)
/* Not cached. PCC does not cover this whole page, so each fetch is checked. */
FIELD(MORELLO_TB, PCC_EDGE, 21, 1)
/* Not cached. SP_ALIGN is set, and the block starts with a misaligned SP. */
FIELD(MORELLO_TB, SP_ASKEW, 22, 1)
/* Not cached. C0 to C30 all hold plain integers, so no write has a tag to clear. */
FIELD(MORELLO_TB, INTEGERS, 23, 1)
FIELD(MORELLO_TB, SBL, 24, 1)

static inline bool morello_in_pcc_pages(CPUMorelloState *m, uint64_t pc)
{
    return pc - m->pcc_pages_start < m->pcc_pages_size;
}

/* True only if PCC_EDGE and SP_ASKEW are both clear. */
static inline bool morello_pc_and_sp_usual(CPUMorelloState *m, uint64_t pc,
                                           uint64_t sp)
{
    return morello_in_pcc_pages(m, pc) && sp % 16 == 0;
}

/* What generated code may assume of DDC. */
typedef enum MorelloDDCShape {
    DDC_ANY,       /* nothing */
    DDC_FROM_ZERO, /* it loads and stores, from 0, at least the largest access */
    DDC_POWER_OF_TWO, /* and its length is one, of at most 2^55 */
    DDC_UNBOUNDED,    /* it allows every access */
} MorelloDDCShape;

#define MORELLO_MAX_ACCESS 64

typedef struct DisasMorello {
    uint32_t flags;
    uint32_t integer_regs; /* registers whose status is known to be zero */
    bool sp_aligned;       /* SP is known to be a multiple of 16 */
    bool sp_written;       /* by this block */
    bool csp_operand;      /* this instruction has named CSP to a helper */
    bool writes_stated;    /* its helpers write only what its own ops do */

    /* Registers near whose value plus an offset DDC is known to allow all. */
    uint32_t near_ddc_regs;
    int32_t near_ddc_offset[MORELLO_CSP + 1];

    struct MorelloExit *exits; /* of failed checks, the latest first */
    struct MorelloDetour *detours;
} DisasMorello;

#endif
