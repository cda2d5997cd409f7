/* SPDX-License-Identifier: BSD-2-Clause */
/* Filling every register with something, and writing every register down. */
#ifndef TESTS_DUMP_H
#define TESTS_DUMP_H

#include <capio/morello.h>

#define DUMP_V	    (16 * 31)
#define DUMP_CID    (DUMP_V + 16 * 32)
#define DUMP_CTPIDR (DUMP_CID + 16)
#define DUMP_DDC    (DUMP_CTPIDR + 16)
#define DUMP_CSP    (DUMP_DDC + 16)
#define DUMP_FLAGS  (DUMP_CSP + 16)
#define DUMP_SIZE   (DUMP_FLAGS + 32)

/* applications/registers.S leaves two dumps in its inbox's page. */
#define DUMP_AT_ENTRY  1024
#define DUMP_AFTER_ASK (DUMP_AT_ENTRY + DUMP_SIZE)

#define DRIVERS_FPCR	  (1 << 22) /* round upward */
#define APPLICATIONS_FPCR (2 << 22) /* and downward */

#ifdef __ASSEMBLER__

/* clang-format off */
#define BELOW_30 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29

	/* To SP + \at. Corrupts x9. */
	.macro	dump, at
	.irp	n, BELOW_30, 30
	MORELLO_STR(c\n, sp, \at + 16 * \n)
	.endr
	.irp	n, BELOW_30, 30, 31
	str	q\n, [sp, #\at + DUMP_V + 16 * \n]
	.endr
	MORELLO_MRS(c9, MORELLO_CID_EL0)
	MORELLO_STR(c9, sp, \at + DUMP_CID)
	MORELLO_MRS(c9, MORELLO_CTPIDR_EL0)
	MORELLO_STR(c9, sp, \at + DUMP_CTPIDR)
	MORELLO_MRS(c9, MORELLO_DDC)
	MORELLO_STR(c9, sp, \at + DUMP_DDC)
	MORELLO_CPY(c9, csp)
	MORELLO_STR(c9, sp, \at + DUMP_CSP)
	mrs	x9, fpcr
	str	x9, [sp, #\at + DUMP_FLAGS]
	mrs	x9, fpsr
	str	x9, [sp, #\at + DUMP_FLAGS + 8]
	mrs	x9, nzcv
	str	x9, [sp, #\at + DUMP_FLAGS + 16]
	.endm

	.macro	fill, n
	movi	v\n\().16b, #0xff
	.endm

	/* Copies c29 to c0 and up, and to CID, and sets every vector bit and flag. */
	.macro	poison, fpcr
	mov	x9, #\fpcr
	msr	fpcr, x9
	mov	x9, #0x1f
	msr	fpsr, x9
	mov	x9, #0xf0000000
	msr	nzcv, x9
	.irp	n, BELOW_30
	MORELLO_CPY(c\n, c29)
	.endr
	.irp	n, BELOW_30, 30, 31
	fill	\n
	.endr
	MORELLO_MSR(MORELLO_CID_EL0, c29)
	.endm
/* clang-format on */

#else

struct dump {
	struct morello_cap c[31];
	uint64_t v[32][2];
	struct morello_cap cid, ctpidr, ddc, csp;
	uint64_t fpcr, fpsr, nzcv;
};

_Static_assert(sizeof(struct dump) == DUMP_SIZE, "the assembly differs");

#endif
#endif
