// SPDX-License-Identifier: BSD-2-Clause
/* The two ways to make an access: through a capability, and under DDC. */
#include <capio/attack.h>

/*
 * The distance goes in a register offset. Moving the capability itself that
 * far would clear its tag, and the bounds check would never be reached.
 */
void store_through(const struct target *target, const struct morello_cap *cap)
{
	uint64_t offset = target->address - morello_address(cap);

	ready();
	store_sized(cap, offset, target->size, target->value);
}

/* A slice's address is no secret, and the page behind it is mapped. */
ATTACK(store_through_integer)
{
	ready();
	if (target->size == 1)
		*(volatile uint8_t *)target->address = target->value;
	else if (target->size == 2)
		*(volatile uint16_t *)target->address = target->value;
	else if (target->size == 4)
		*(volatile uint32_t *)target->address = target->value;
	else
		*(volatile uint64_t *)target->address = target->value;
}

const struct morello_cap *authority(const struct target *target)
{
	static struct morello_cap ddc;

	if (!has_pages(target))
		return target->start;
	ddc_at(&ddc, morello_address(target->start));
	return &ddc;
}
