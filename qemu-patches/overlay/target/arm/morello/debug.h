/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Stopping the machine for a debugger at a capability or alignment fault.
 */
#ifndef TARGET_ARM_MORELLO_DEBUG_H
#define TARGET_ARM_MORELLO_DEBUG_H

#include "fault.h"

/* Adds the CPU's "stop-at-fault", "fault-cause" and "fault-address". */
void morello_add_debug_properties(ARMCPU *cpu);

/* Whether this is the fault that we stopped at, met again on resuming. */
bool morello_resumes_fault(CPUARMState *env, const MorelloAccess *access);

/* If the property is set, stops before the instruction and does not return. */
void morello_stop_at_fault(CPUARMState *env, const MorelloAccess *access,
                           const char *cause);

/* Called before an alignment fault is raised. May stop, as above. */
void morello_stop_at_misalignment(CPUARMState *env, vaddr addr,
                                  MMUAccessType access_type);

#endif
