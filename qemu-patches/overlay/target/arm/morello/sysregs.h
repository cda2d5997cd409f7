/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The rules of access to system registers that Morello adds.
 */
#ifndef TARGET_ARM_MORELLO_SYSREGS_H
#define TARGET_ARM_MORELLO_SYSREGS_H

#include "fault.h"

typedef enum MorelloSysResult {
    SYSREG_NOT_MORELLO, /* for the base architecture to handle */
    SYSREG_UNDEFINED,
    SYSREG_OK,
} MorelloSysResult;

typedef struct MorelloSysAccess {
    MorelloSysResult result;
    MorelloSysReg reg;       /* with banks and redirections resolved */
    bool needs_system;       /* traps without the System permission */
    bool needs_capabilities; /* traps when capabilities are off */
    bool changes_hflags;
    uint64_t write_mask;
} MorelloSysAccess;

/*
 * Resolve an MRS or MSR at @el, in the state that @tb_flags describe. @key is
 * as for get_arm_cp_reginfo(). @wide selects the capability form.
 */
MorelloSysAccess morello_sysreg_access(uint32_t key, bool wide, bool isread,
                                       int el, uint32_t tb_flags);

/* Does this register or operation of the base architecture need System? */
bool morello_needs_system(uint32_t key, uint32_t tb_flags);

/* Is this the integer form of CID_EL0, which has traps of its own? */
bool morello_is_scxtnum_el0(uint32_t key);

/* Is this a cache operation by address, and if so, how is it checked? */
bool morello_is_cache_op(uint32_t key, MorelloCheck *kind);

#endif
