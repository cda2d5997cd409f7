/* SPDX-License-Identifier: BSD-2-Clause */
/* Holding a capability in every register while something happens. */
#ifndef HOLD_H
#define HOLD_H

#define HOLD_CSP       (31 * 16)
#define HOLD_RELEASED  (32 * 16)
#define HOLD_CALLER_SP (HOLD_RELEASED + 8)

#ifndef __ASSEMBLER__

#include "support.h"

/* Loaded into the registers on entry, and overwritten with them on return. */
struct registers {
	struct morello_cap c[31];
	struct morello_cap csp; /* its address must be that of this structure */
	volatile uint32_t released;
	uint64_t caller_sp;
};
_Static_assert(offsetof(struct registers, caller_sp) == HOLD_CALLER_SP,
	       "layout");

enum {
	HOLD_DDC,
	HOLD_CTPIDR,
	HOLD_CID,
	HOLD_RDDC,
	HOLD_RCSP,
	HOLD_RCTPIDR,
	HOLD_SYSREGS
};

struct hold {
	char stack[64 * 1024]; /* for signal handlers */
	struct registers regs;
	struct registers expected;
	struct morello_cap sysregs[HOLD_SYSREGS];
};

/* Makes the system call that x8 and x0 to x5 describe. */
void hold_across_syscall(struct registers *regs);
/* Spins until someone sets regs->released. */
void hold_until_released(struct registers *regs);
/* Executes BRK, in A64 or C64 state. The handler must step over it. */
void hold_across_trap(struct registers *regs);
void hold_across_trap_in_c64(struct registers *regs);
/* Executes BRK under the Restricted-mode PCC in c0, and leaves its PCC there. */
void hold_across_trap_in_restricted(struct registers *regs);

/*
 * Prepares general registers that differ with @seed, and sets DDC, CTPIDR, CID
 * and the Restricted-mode registers likewise.
 */
struct hold *hold_prepare(unsigned int seed);
/* Gives register @n this value, in a capability. */
void hold_set(struct hold *hold, int n, uint64_t value);
/* Register @n is expected to come back as this plain integer. */
void hold_expect_integer(struct hold *hold, int n, uint64_t value);
/* Fails unless all registers are as expected. */
void hold_check(const struct hold *hold);

#endif /* !__ASSEMBLER__ */
#endif /* HOLD_H */
