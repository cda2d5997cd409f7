/* SPDX-License-Identifier: BSD-2-Clause */
/* The environment of core/port.h on the host, with simulated capabilities. */
#ifndef CAPIO_ENV_H
#define CAPIO_ENV_H

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define CAPIO_FIXED_AFTER_START

typedef struct {
	bool tag;
	bool writable;
	int type; /* 0 unless sealed */
	uint64_t base;
	uint64_t length;
	uint64_t address;
} capio_cap_t;

#endif
