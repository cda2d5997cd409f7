// SPDX-License-Identifier: BSD-2-Clause
/* The two ways to make an access: through a capability, and under DDC. */
#include "attack.h"

/*
 * The distance goes in a register offset. Moving the capability itself that
 * far would clear its tag, and the bounds check would never be reached.
 */
void store_through(const struct aim *aim, const struct morello_cap *cap)
{
	uint64_t offset = aim->address - morello_address(cap);

	ready();
	if (aim->size == 1)
		morello_store8(cap, offset, aim->value);
	else if (aim->size == 2)
		morello_store16(cap, offset, aim->value);
	else if (aim->size == 4)
		morello_store32(cap, offset, aim->value);
	else
		morello_store64(cap, offset, aim->value);
}

/* A slice's address is no secret, and the page behind it is mapped. */
ATTACK(store_through_integer)
{
	ready();
	if (aim->size == 1)
		*(volatile uint8_t *)aim->address = aim->value;
	else if (aim->size == 2)
		*(volatile uint16_t *)aim->address = aim->value;
	else if (aim->size == 4)
		*(volatile uint32_t *)aim->address = aim->value;
	else
		*(volatile uint64_t *)aim->address = aim->value;
}
