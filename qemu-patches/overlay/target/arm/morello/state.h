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
    /* Tagged, unsealed, with this permission and at least a byte in bounds. */
    MORELLO_REG_CAN_LOAD = 1 << 2,
    MORELLO_REG_CAN_STORE = 1 << 3,
    MORELLO_REG_CAN_EXECUTE = 1 << 4,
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
/* A direct branch might take PCC so far from its bounds that it loses its tag. */
FIELD(MORELLO_TB, PCC_NARROW, 14, 1)
/* PCC does not cover this whole page, so each fetch is checked. */
FIELD(MORELLO_TB, PCC_EDGE, 15, 1)

/* What generated code may assume of DDC. */
typedef enum MorelloDDCShape {
    DDC_ANY,       /* nothing */
    DDC_FROM_ZERO, /* it loads and stores, from 0, at least the largest access */
    DDC_UNBOUNDED, /* it allows every access */
} MorelloDDCShape;

#define MORELLO_MAX_ACCESS 64

typedef struct DisasMorello {
    uint32_t flags;
    uint32_t integer_regs; /* registers whose status is known to be zero */
    bool sp_aligned;       /* SP has been checked since it last changed */

    /* The one exit that all failed checks of a block share. */
    struct TCGLabel *fault;
    struct TCGv_i64_d *fault_addr;
    struct TCGv_i32_d *fault_desc;
} DisasMorello;

#endif
