/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The rules of access to system registers that Morello adds.
 *
 * The registers that it widens are handled here in their integer form too,
 * because an integer write must clear the tag, and Restricted mode redirects or
 * refuses both forms alike.
 */
#include "qemu/osdep.h"
#include "registers.h"
#include "cpregs.h"
#include "sysregs.h"

#define KEY(op0, op1, crn, crm, op2) \
    ENCODE_AA64_CP_REG(CP_REG_ARM64_SYSREG_CP, crn, crm, op0, op1, op2)
#define KEY_FIELD(key, NAME)                        \
    (((key) & CP_REG_ARM64_SYSREG_##NAME##_MASK) >> \
     CP_REG_ARM64_SYSREG_##NAME##_SHIFT)

#define KEY_DDC KEY(3, 3, 4, 1, 1)
#define KEY_CID KEY(3, 3, 13, 0, 7)

enum {
    INTEGER = 1 << 0,   /* has an integer form */
    WIDE = 1 << 1,      /* has a capability form */
    NEW = 1 << 2,       /* not in Armv8, so off when capabilities are */
    SYSTEM = 1 << 3,    /* needs the System permission */
    EXECUTIVE = 1 << 4, /* UNDEFINED in Restricted mode */
    SPSEL = 1 << 5,     /* UNDEFINED while it is the one in use */
    HOSTED = 1 << 6,    /* at EL2 with E2H, names its EL2 twin */
    THREAD = 1 << 7,    /* at its own EL in Restricted mode, names RCTPIDR */
    EL0_READS = 1 << 8, /* read-only at EL0 */

    BOTH = INTEGER | WIDE,
    CONTROL = INTEGER | NEW | SYSTEM,
};

static const struct {
    uint32_t key;
    MorelloSysReg reg;
    unsigned rules;
    uint32_t control_bits;
} sysregs[] = {
    { KEY(3, 0, 4, 0, 1), MORELLO_CELR_EL1, BOTH | HOSTED },
    { KEY(3, 5, 4, 0, 1), MORELLO_CELR_EL1, BOTH },
    { KEY(3, 4, 4, 0, 1), MORELLO_CELR_EL1 + 1, BOTH },
    { KEY(3, 6, 4, 0, 1), MORELLO_CELR_EL1 + 2, BOTH },

    { KEY(3, 0, 12, 0, 0), MORELLO_CVBAR_EL1, BOTH | SYSTEM | HOSTED },
    { KEY(3, 5, 12, 0, 0), MORELLO_CVBAR_EL1, BOTH | SYSTEM },
    { KEY(3, 4, 12, 0, 0), MORELLO_CVBAR_EL1 + 1, BOTH | SYSTEM },
    { KEY(3, 6, 12, 0, 0), MORELLO_CVBAR_EL1 + 2, BOTH | SYSTEM },

    { KEY(3, 0, 4, 1, 0), MORELLO_CSP_EL0, BOTH | EXECUTIVE | SPSEL },
    { KEY(3, 4, 4, 1, 0), MORELLO_CSP_EL0 + 1, BOTH | EXECUTIVE },
    { KEY(3, 6, 4, 1, 0), MORELLO_CSP_EL0 + 2, BOTH | EXECUTIVE },
    { KEY(3, 7, 4, 1, 3), MORELLO_RCSP_EL0, BOTH | NEW | EXECUTIVE },

    { KEY_DDC, MORELLO_DDC_EL0, WIDE },
    { KEY(3, 0, 4, 1, 1), MORELLO_DDC_EL0, WIDE | EXECUTIVE | SPSEL },
    { KEY(3, 4, 4, 1, 1), MORELLO_DDC_EL0 + 1, WIDE | EXECUTIVE },
    { KEY(3, 6, 4, 1, 1), MORELLO_DDC_EL0 + 2, WIDE | EXECUTIVE },
    { KEY(3, 3, 4, 3, 1), MORELLO_RDDC_EL0, WIDE | EXECUTIVE },

    { KEY(3, 3, 13, 0, 2), MORELLO_CTPIDR_EL0, BOTH | THREAD },
    { KEY(3, 0, 13, 0, 4), MORELLO_CTPIDR_EL0 + 1, BOTH | THREAD },
    { KEY(3, 4, 13, 0, 2), MORELLO_CTPIDR_EL0 + 2, BOTH | THREAD },
    { KEY(3, 6, 13, 0, 2), MORELLO_CTPIDR_EL0 + 3, BOTH | THREAD },
    { KEY(3, 3, 13, 0, 3), MORELLO_CTPIDRRO_EL0, BOTH | EL0_READS },
    { KEY(3, 3, 13, 0, 4), MORELLO_RCTPIDR_EL0, BOTH | NEW | EXECUTIVE },
    { KEY_CID, MORELLO_CID_EL0, WIDE },

    { KEY(3, 3, 1, 2, 2), MORELLO_CCTLR_EL0, CONTROL, 0xdc },
    { KEY(3, 0, 1, 2, 2), MORELLO_CCTLR_EL0 + 1, CONTROL | HOSTED, 0xff },
    { KEY(3, 5, 1, 2, 2), MORELLO_CCTLR_EL0 + 1, CONTROL, 0xff },
    { KEY(3, 4, 1, 2, 2), MORELLO_CCTLR_EL0 + 2, CONTROL, 0xff },
    { KEY(3, 6, 1, 2, 2), MORELLO_CCTLR_EL0 + 3, CONTROL, 0xfd },
    { KEY(3, 4, 1, 2, 3), MORELLO_CHCR_EL2, CONTROL, MORELLO_SETTAG_DISABLED },
    { KEY(3, 6, 1, 2, 3), MORELLO_CSCR_EL3, CONTROL, MORELLO_SETTAG_DISABLED },
};

MorelloSysAccess morello_sysreg_access(uint32_t key, bool wide, bool isread,
                                       int el, uint32_t tb_flags)
{
    /* op1 says from which level a register is visible. 5 is for _EL12. */
    static const int own_el[8] = { [0] = 1, [4] = 2, [5] = 2, [6] = 3 };
    bool restricted = FIELD_EX32(tb_flags, MORELLO_TB, RESTRICTED);
    bool spsel = FIELD_EX32(tb_flags, MORELLO_TB, SPSEL);
    bool e2h = FIELD_EX32(tb_flags, MORELLO_TB, E2H);
    MorelloSysReg ddc = morello_ddc_bank(restricted, spsel, el);
    int op1 = KEY_FIELD(key, OP1);
    MorelloSysReg reg;
    unsigned rules;
    size_t i;

    for (i = 0; i < ARRAY_SIZE(sysregs); i++) {
        if (sysregs[i].key == key &&
            (sysregs[i].rules & (wide ? WIDE : INTEGER))) {
            break;
        }
    }
    if (i == ARRAY_SIZE(sysregs)) {
        return (MorelloSysAccess){ SYSREG_NOT_MORELLO };
    }
    reg = sysregs[i].reg;
    rules = sysregs[i].rules;

    if (el < own_el[op1] || (op1 == 5 && !e2h) ||
        ((rules & EXECUTIVE) && restricted) || ((rules & SPSEL) && !spsel) ||
        ((rules & EL0_READS) && el == 0 && !isread)) {
        return (MorelloSysAccess){ SYSREG_UNDEFINED };
    }

    if (key == KEY_DDC) {
        reg = ddc;
    } else if ((rules & HOSTED) && el == 2 && e2h) {
        reg++;
    } else if ((rules & THREAD) && restricted && el == own_el[op1]) {
        reg = MORELLO_RCTPIDR_EL0;
    }
    return (MorelloSysAccess){
        .result = SYSREG_OK,
        .reg = reg,
        .needs_system = rules & SYSTEM,
        .needs_capabilities = rules & NEW,
        .changes_hflags = !isread && (reg == ddc || sysregs[i].control_bits),
        .write_mask = sysregs[i].control_bits ?: UINT64_MAX,
    };
}

bool morello_is_scxtnum_el0(uint32_t key)
{
    return key == KEY_CID;
}

bool morello_is_cache_op(uint32_t key, MorelloCheck *kind)
{
    switch (key) {
    case KEY(1, 3, 7, 4, 1): /* DC ZVA */
        *kind = CHECK_ZERO_LINE;
        return true;
    case KEY(1, 0, 7, 6, 1): /* DC IVAC */
        *kind = CHECK_INVALIDATE_LINE;
        return true;
    case KEY(1, 3, 7, 5, 1):  /* IC IVAU */
    case KEY(1, 3, 7, 10, 1): /* DC CVAC */
    case KEY(1, 3, 7, 11, 1): /* DC CVAU */
    case KEY(1, 3, 7, 12, 1): /* DC CVAP */
    case KEY(1, 3, 7, 14, 1): /* DC CIVAC */
        *kind = CHECK_CLEAN_LINE;
        return true;
    default:
        return false;
    }
}

bool morello_needs_system(uint32_t key, uint32_t tb_flags)
{
    MorelloCheck kind;

    switch (key) {
    case KEY(3, 3, 0, 0, 1): /* CTR_EL0 */
    case KEY(3, 3, 0, 0, 7): /* DCZID_EL0 */
        return false;
    case KEY(3, 3, 14, 0, 2): /* CNTVCT_EL0 */
        return !FIELD_EX32(tb_flags, MORELLO_TB, PERMVCT);
    case KEY(3, 0, 4, 6, 0): /* ICC_PMR_EL1 */
        return true;
    default:
        /* CRn 4 holds PSTATE, the saved PSTATEs, FPCR and FPSR. */
        return !morello_is_cache_op(key, &kind) &&
               !(KEY_FIELD(key, OP0) == 3 && KEY_FIELD(key, CRN) == 4);
    }
}
