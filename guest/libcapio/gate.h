/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What a compartment is made of. Its memory, from the lowest address:
 *
 *	|<-------------- DDC -------------->|<- PCC ->|
 *	| stack | inbox | data and constants |  code   |
 *
 * So a stack that overflows meets the bound, and DDC covers only pages that
 * can be written: no packet derived from it makes the driver fault.
 */
#ifndef LIBCAPIO_GATE_H
#define LIBCAPIO_GATE_H

/* Offsets in struct inbox */
#define INBOX_ASK   0
#define INBOX_LEAVE 16
#define INBOX_LOANS 32

/* Offsets in struct capio_compartment */
#define GATE_PCC      0
#define GATE_DDC      16
#define GATE_LINK     32
#define GATE_PACKET   48
#define GATE_INBOX    64
#define GATE_FRAME    72
#define GATE_EVICTION 80

#ifdef __ASSEMBLER__

/* clang-format off */

	/* Moves what AAPCS64 has a callee keep to or from 160 bytes at SP. */
	.macro	callee_saved, op
	\op	x29, x30, [sp, #0]
	\op	x19, x20, [sp, #16]
	\op	x21, x22, [sp, #32]
	\op	x23, x24, [sp, #48]
	\op	x25, x26, [sp, #64]
	\op	x27, x28, [sp, #80]
	\op	d8, d9, [sp, #96]
	\op	d10, d11, [sp, #112]
	\op	d12, d13, [sp, #128]
	\op	d14, d15, [sp, #144]
	.endm

	.macro	function, name
	.globl	\name
	.hidden	\name
	.type	\name, %function
\name:
	.endm

/* clang-format on */

#else

#include <capio/compartment.h>

/* The driver writes this, and never reads it: the application can change it. */
struct inbox {
	struct morello_cap ask, leave; /* sealed entries into the gate */
	struct morello_cap loans[CAPIO_MAX_LOANS];
};

struct capio_compartment {
	struct morello_cap pcc, ddc;
	struct morello_cap link, packet; /* of the capio_ask() in progress */
	struct inbox *inbox;		 /* the top of its stack, too */
	uintptr_t frame; /* the driver's SP while the application runs */
	/* What evicted it. Until then si_signo is zero. */
	siginfo_t eviction;
	uintptr_t evicted_at; /* its pc in the image, or 0 if the driver ran */
	char *memory;
	size_t size;
	char *path;
	capio_service_fn *service;
	void *context;
	bool busy;
};

_Static_assert(offsetof(struct inbox, ask) == INBOX_ASK &&
		       offsetof(struct inbox, leave) == INBOX_LEAVE &&
		       offsetof(struct inbox, loans) == INBOX_LOANS,
	       "the assembly has other offsets");
_Static_assert(
	offsetof(struct capio_compartment, pcc) == GATE_PCC &&
		offsetof(struct capio_compartment, ddc) == GATE_DDC &&
		offsetof(struct capio_compartment, link) == GATE_LINK &&
		offsetof(struct capio_compartment, packet) == GATE_PACKET &&
		offsetof(struct capio_compartment, inbox) == GATE_INBOX &&
		offsetof(struct capio_compartment, frame) == GATE_FRAME &&
		offsetof(struct capio_compartment, eviction.si_signo) ==
			GATE_EVICTION,
	"the assembly has other offsets");

#define INBOX_SIZE 4096

/* image.c: sets memory, size, inbox, pcc and ddc, or fails as in libcapio. */
int capio_load_application(struct capio_compartment *compartment,
			   size_t stack_size);

/* gate.S */
uint64_t capio_gate_enter(struct capio_compartment *compartment,
			  uint64_t argument);
void capio_gate_depart(void);
void capio_gate_ask(void);
void capio_gate_leave(void);

/* compartment.c, for the gate */
int64_t capio_gate_serve(struct capio_compartment *compartment,
			 uint64_t operation, uint64_t argument);

#endif /* !__ASSEMBLER__ */
#endif
