/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Capability loads and stores, for the helpers outside memory_helper.c.
 */
#ifndef TARGET_ARM_MORELLO_LOAD_H
#define TARGET_ARM_MORELLO_LOAD_H

#include "fault.h"

/* Check @access, and load the one or two capabilities that it covers. */
void morello_load(CPUARMState *env, const MorelloAccess *access, int mmu_idx,
                  Capability *result);

/* LDR, LDP, STR and STP in full. @desc is a LDST_DESC. */
void morello_load_registers(CPUARMState *env, uint64_t addr, uint32_t desc,
                            uintptr_t ra);
void morello_store_registers(CPUARMState *env, uint64_t addr, uint32_t desc,
                             uintptr_t ra);

#endif
