/* SPDX-License-Identifier: BSD-2-Clause */
/* A port and a stub that only keep count. */
#ifndef TESTS_CORE_FAKES_H
#define TESTS_CORE_FAKES_H

#include "../../slicer/core/slicer.h"

struct capio_process {
	int unused;
};

struct capio_window {
	uint64_t address;
	bool writable;
	uint64_t physical;
	uint32_t size;
};

extern struct fakes {
	int open_windows;
	int pieces_of_memory;
	uintptr_t deepest_close; /* the lowest frame in which a window closed */
	int claims;
	int releases;
	int windows_at_release;
	bool locked_down;
	uint32_t user;		/* of every caller */
	bool keeps_data;	/* what claim() says of its owner */
	int claim_error;	/* what claim() returns */
	int failing_allocation; /* counts down; fails on reaching 0 from 1 */
} fakes;

/* Has the e1000e's regions. */
extern const struct capio_stub fake_stub;

#endif
