/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Capability loads, for the instructions that also branch.
 */
#ifndef TARGET_ARM_MORELLO_LOAD_H
#define TARGET_ARM_MORELLO_LOAD_H

#include "fault.h"

/* Check @access, and load the one or two capabilities that it covers. */
void morello_load(CPUARMState *env, const MorelloAccess *access, int mmu_idx,
                  Capability *result);

#endif
