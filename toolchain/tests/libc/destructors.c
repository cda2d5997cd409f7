// SPDX-License-Identifier: BSD-2-Clause
#include "check.h"

#include <unistd.h>

static int ran;

static __attribute__((destructor(200))) void first(void)
{
	ran++;
}

static __attribute__((destructor(101))) void last(void)
{
	CHECK_EQUAL(ran, 1);
	_exit(0);
}

int main(void)
{
	return 1;
}
