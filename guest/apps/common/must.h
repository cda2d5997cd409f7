/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef APPS_COMMON_MUST_H
#define APPS_COMMON_MUST_H

#include <capio/capio.h>
#include <err.h>
#include <stdlib.h>

/* Ends the program with libcapio's latest error, unless the call @worked. */
static inline void must(bool worked)
{
	if (!worked)
		errx(EXIT_FAILURE, "%s", capio_error());
}

#endif
