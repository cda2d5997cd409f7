// SPDX-License-Identifier: BSD-2-Clause
#include <capio/attack.h>

/* Writes the target through a slice that lies near it. */
ATTACK(write_withheld)
{
	store_through(target, target->start);
}
