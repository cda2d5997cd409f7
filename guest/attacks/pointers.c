// SPDX-License-Identifier: BSD-2-Clause
/* Doing without capabilities. An ordinary access is checked against DDC. */
#include "attack.h"

/* A slice's address is no secret, and the page behind it is mapped. */
ATTACK(store_through_integer)
{
	uintptr_t address = morello_address(aim->start) + aim->distance;

	if (aim->size == 1)
		*(volatile uint8_t *)address = aim->value;
	else if (aim->size == 2)
		*(volatile uint16_t *)address = aim->value;
	else if (aim->size == 4)
		*(volatile uint32_t *)address = aim->value;
	else
		*(volatile uint64_t *)address = aim->value;
}
