/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef FUZZ_FAULTS_H
#define FUZZ_FAULTS_H

/* What an attempt returned, as a word for the tally. */
const char *fault_name(int fault);

#endif
