/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checking an access against a capability, and what happens when that fails.
 */
#ifndef TARGET_ARM_MORELLO_FAULT_H
#define TARGET_ARM_MORELLO_FAULT_H

#include "registers.h"

enum {
    EC_CAPABILITYTRAP = 0x29,
    EC_CAPSYSTEMREGISTERTRAP = 0x2a,
};

/* What generated code was checking. */
typedef enum MorelloCheck {
    CHECK_LOAD,
    CHECK_STORE,
    CHECK_FETCH,
    CHECK_ZERO_LINE,       /* DC ZVA */
    CHECK_CLEAN_LINE,      /* cache maintenance that needs Load */
    CHECK_INVALIDATE_LINE, /* cache maintenance that needs Store */
    CHECK_SP_ALIGNMENT,
    CHECK_STORE_ALIGNMENT,
} MorelloCheck;

#define MORELLO_LINE_SIZE 64

/* The descriptor that a failed check hands to helper_morello_check_failed(). */
FIELD(CHECK_DESC, PC, 0, 12) /* offset of the instruction in its page */
FIELD(CHECK_DESC, KIND, 12, 3)
FIELD(CHECK_DESC, REG, 15, 6)
FIELD(CHECK_DESC, SIZE, 21, 7)

/* The descriptor of a capability load or store. */
FIELD(LDST_DESC, AUTHORITY, 0, 6)
FIELD(LDST_DESC, RT, 6, 6)
FIELD(LDST_DESC, RT2, 12, 6)
FIELD(LDST_DESC, PAIR, 18, 1)
FIELD(LDST_DESC, MMU_IDX, 19, 4)

static inline uint32_t morello_check_perms(MorelloCheck kind)
{
    switch (kind) {
    case CHECK_FETCH:
        return CAP_PERM_EXECUTE;
    case CHECK_LOAD:
    case CHECK_CLEAN_LINE:
        return CAP_PERM_LOAD;
    default:
        return CAP_PERM_STORE;
    }
}

static inline bool morello_checks_line(MorelloCheck kind)
{
    return kind >= CHECK_ZERO_LINE && kind <= CHECK_INVALIDATE_LINE;
}

typedef struct MorelloAccess {
    MorelloCheck kind;
    int reg;              /* where the authority came from */
    Capability authority; /* may be an unsealed copy of that register */
    uint64_t addr;
    unsigned size;
    uintptr_t ra; /* 0 if the CPU state is already that of the instruction */
} MorelloAccess;

/* CheckCapability(). @perms are needed besides what the kind implies. */
void morello_check(CPUARMState *env, const MorelloAccess *access,
                   uint32_t perms);

/* The page does not let this tag through. */
G_NORETURN void morello_page_fault(CPUARMState *env,
                                   const MorelloAccess *access, bool stage2);

#endif
