/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the kernel and a driver agree on about an interrupt handler. */
#ifndef CAPIO_INTERRUPT_TYPES_H
#define CAPIO_INTERRUPT_TYPES_H

#include <capio/types.h>

/* The most instructions that it has, and so executes in one run. */
#define CAPIO_HANDLER_LENGTH 512
/* The most slices that it gets: one for each argument of an eBPF function. */
#define CAPIO_HANDLER_SLICES 5
/* After this many runs the interrupt is masked until the driver is woken. */
#define CAPIO_HANDLER_RUNS 16

/* A load or store by a handler. */
struct capio_handler_access {
	uint32_t instruction;
	uint32_t argument; /* from 1; or 0, for a pointer that is near none */
	int32_t offset;	   /* from the first byte of that argument's slice */
	uint32_t write;
};

/* What the handler has done since the driver was last woken. */
struct capio_wakeup {
	uint64_t result; /* the OR of all that it returned */
	uint32_t runs;
	uint32_t stopped; /* if so, for good, by a fault on @fault */
	struct capio_handler_access fault;
};

#endif
