/* SPDX-License-Identifier: BSD-2-Clause */
/* What applications/subject.c does, by the argument of the call. */
#ifndef TESTS_SUBJECT_H
#define TESTS_SUBJECT_H

#define SUBJECT "/lib/compartments/subject"

enum order {
	COUNT,	      /* returns how many times it has been told this */
	COPY,	      /* copies loan 0 to loan 1 */
	TAGGED_LOANS, /* returns how many slots have a tag */
	ASK,	      /* asks with 7, 8 and its 16 bytes "from the inside" */
	ASK_WITH_LOAN,
	ASK_WITH_NOTHING_USABLE, /* four times; returns the sum */
	ASK_FOR_LONG, /* until told 0; returns whether its state held */
	SYSTEM_CALL,  /* returns what getpid gave */
	/* None of these returns. */
	SPIN,
	READ_PAST_LOAN,
	WRITE_LOAN,
	LOAD_CAPABILITY_FROM_LOAN,
	OVERFLOW_STACK,
	WRITE_CODE,
	RUN_DATA,
	MISALIGN_STACK,
	BREAK,
	WRITE_RDDC,
	FAULT_IN_C64,
	BRANCH_TO_FORGED_ENTRY,
	BRANCH_INTO_ENTRY,
	RETURN_TO_ENTRY,
};

#endif
