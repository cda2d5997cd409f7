/* SPDX-License-Identifier: BSD-2-Clause */
/* A pool for core/member.c that fails the test as soon as a page is shared. */
#ifndef TESTS_CORE_FAKE_POOL_H
#define TESTS_CORE_FAKE_POOL_H

#include "../../slicer/core/member.h"

struct fake_buffer {
	bool taken;
	bool dirty;
	const struct capio_member *mapped_in, *lent_by;
};

extern struct fake_pool {
	struct fake_buffer buffers[CAPIO_BUFFER_COUNT];
	int failing_call; /* of take and lend; fails on reaching 0 from 1 */
} fake_pool;

#endif
