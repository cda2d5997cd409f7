/* SPDX-License-Identifier: BSD-2-Clause */
/* Loads and stores that the program survives, whatever they run into. */
#ifndef SWEEP_ATTEMPT_H
#define SWEEP_ATTEMPT_H

#include <capio/morello.h>

/* Takes over SIGSEGV and SIGBUS. Outside an attempt they are still fatal. */
void attempt_init(void);

/*
 * One access of 1, 2, 4 or 8 bytes at @address, through @cap or, if that is
 * NULL, through an integer pointer. Returns 0 if it completed, the si_code of
 * its SIGSEGV, or ATTEMPT_BUS_ERROR. A load that fails leaves @value alone.
 */
int attempt_load(const struct morello_cap *cap, uint64_t address,
		 unsigned int size, uint64_t *value);
int attempt_store(const struct morello_cap *cap, uint64_t address,
		  unsigned int size, uint64_t value);

#define ATTEMPT_BUS_ERROR (-1)

#endif
