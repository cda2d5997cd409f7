// SPDX-License-Identifier: BSD-2-Clause
/* Using a real slice for more than it grants. */
#include "attack.h"

/*
 * The distance goes in a register offset. Moving the capability itself that
 * far would clear its tag, and the bounds check would never be reached.
 */
ATTACK(store_through_slice)
{
	if (aim->size == 1)
		morello_store8(aim->start, aim->distance, aim->value);
	else if (aim->size == 2)
		morello_store16(aim->start, aim->distance, aim->value);
	else if (aim->size == 4)
		morello_store32(aim->start, aim->distance, aim->value);
	else
		morello_store64(aim->start, aim->distance, aim->value);
}
