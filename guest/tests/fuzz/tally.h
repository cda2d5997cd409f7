/* SPDX-License-Identifier: BSD-2-Clause */
/* Counts what was done, and what came of it. */
#ifndef FUZZ_TALLY_H
#define FUZZ_TALLY_H

/* The strings must last, and are told apart by their addresses. */
void tally(const char *kind, const char *result);
/* Prints lines of "KIND RESULT COUNT". A pair may come more than once. */
void tally_print(void);

#endif
