// SPDX-License-Identifier: BSD-2-Clause
// Two stores that could be one instruction fault on their own lines.
#include "check.h"

__attribute__((noinline)) void store(long *p, long a, long b)
{
	p[0] = a;
	p[1] = b; // FAULT: bounds
}

int main(void)
{
	long one;

	store(OPAQUE(&one), OPAQUE(1), OPAQUE(2));
}
