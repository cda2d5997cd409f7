/* SPDX-License-Identifier: BSD-2-Clause */
/* Notes what each crossing gives it, and tries to leave loan 0 in every register. */
#include "../../../libcapio/gate.h"
#include "../dump.h"

	.text
	function capio_start
	dump	DUMP_AT_ENTRY

	MORELLO_LDR(c29, sp, INBOX_LOANS)
	poison	APPLICATIONS_FPCR
	MORELLO_LDR(c9, sp, INBOX_ASK)
	adr	x30, 1f
	MORELLO_CVTP(c30, x30)
	MORELLO_BR(c9)
1:	dump	DUMP_AFTER_ASK

	MORELLO_LDR(c29, sp, INBOX_LOANS)
	poison	APPLICATIONS_FPCR
	MORELLO_LDR(c30, sp, INBOX_LEAVE)
	MORELLO_MSR(MORELLO_CTPIDR_EL0, c29)
	MORELLO_MSR(MORELLO_DDC, c29)
	MORELLO_CPY(csp, c29)
	MORELLO_BR(c30)

	.section .note.GNU-stack, "", %progbits
