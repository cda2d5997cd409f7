/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef TESTS_GRANTS_MUST_H
#define TESTS_GRANTS_MUST_H

#include <capio/capio.h>
#include <err.h>

#define MUST(condition)    \
	((condition) ?     \
		 (void)0 : \
		 errx(1, "not true: %s (%s)", #condition, capio_error()))

#endif
