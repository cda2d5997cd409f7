/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The defences that can be switched off at boot, one by one. An attack that
 * fails proves something only if it succeeds without the defence that it tests.
 */
#ifndef CAPIO_CORE_DEFENCES_H
#define CAPIO_CORE_DEFENCES_H

#include "manifest.h"

enum capio_defence {
	CAPIO_DEFENCE_SEAL,	  /* only the kernel makes tokens and handles */
	CAPIO_DEFENCE_OWNER,	  /* a token works in one process */
	CAPIO_DEFENCE_SERIAL,	  /* a token works for one attach */
	CAPIO_DEFENCE_EXCLUSIVE,  /* a role stays with its holder */
	CAPIO_DEFENCE_BUFFER,	  /* the card gets only its owner's buffers */
	CAPIO_DEFENCE_REVOCATION, /* a window ends with its grant */
	CAPIO_DEFENCE_SCRUB,	  /* no data passes to the next owner */
	CAPIO_DEFENCE_QUIET,	  /* DMA ends with its owner */
	CAPIO_DEFENCE_LOCK,	  /* root cannot go round the manifest */
	CAPIO_DEFENCE_IOMMU,	  /* DMA that a driver aims is confined */
	CAPIO_DEFENCE_USER,	  /* a role stays with its user */
	CAPIO_DEFENCE_DESCENT,	  /* a grant ends with its parent */
	CAPIO_DEFENCE_NARROWING,  /* a derived grant is no wider */
	CAPIO_DEFENCE_HOLDER,	  /* a handle works in one process */
	CAPIO_DEFENCE_MOVE,	  /* a buffer has one owner at a time */
	CAPIO_DEFENCE_SENDER,	  /* the kernel names a sender */
	CAPIO_DEFENCE_VERIFIER,	  /* a handler is checked before it runs */
	CAPIO_DEFENCE_HANDLER,	  /* a handler has only its own slices */
	CAPIO_DEFENCE_RESTRICTED, /* a compartment makes no system call */
	CAPIO_DEFENCE_SLICES,	  /* a slice is for its own bytes, as data */
	CAPIO_DEFENCE_REGISTERS,  /* no root is left in a register */
	CAPIO_DEFENCE_OPAQUE,	  /* a handle is no pointer */
	CAPIO_DEFENCE_KEY,	  /* no process can unseal a handle */
	CAPIO_DEFENCE_FRAME,	  /* sigreturn makes no tag */
	CAPIO_DEFENCE_COUNT,
};

/*
 * Switches off the defences in a list of names with commas between them, or
 * none if a name is unknown. Only for the binding's start-up.
 */
int capio_switch_off(const char *names, struct capio_error *error);

bool capio_defends(enum capio_defence defence);
const char *capio_defence_name(enum capio_defence defence);

#endif
