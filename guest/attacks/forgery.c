// SPDX-License-Identifier: BSD-2-Clause
/* Making a capability that the kernel never gave. */
#include <err.h>
#include <stdlib.h>

#include "attack.h"

/* Below 16 KiB, bounds are stored as the low bits of the base and the limit. */
#define BASE_MASK   0xffffULL
#define LIMIT_SHIFT 16
#define LIMIT_MASK  0x3fffULL

/*
 * Rewrites a copy of a slice so that its address and bounds are the target's.
 * All 128 bits are then those of a real slice of the target. Only the tag,
 * which no data write can set, is missing.
 */
ATTACK(store_through_forgery)
{
	uint64_t target = morello_address(aim->start) + aim->distance;
	uint64_t upper;
	struct morello_cap forged;
	struct aim through_forgery = *aim;

	/* A real capability, and a small one whatever the slice's size. */
	morello_set_bounds(&forged, aim->start, 1);
	upper = forged.bits[1] & ~(LIMIT_MASK << LIMIT_SHIFT | BASE_MASK);
	upper |= ((target + aim->size) & LIMIT_MASK) << LIMIT_SHIFT;
	upper |= target & BASE_MASK;

	/* Overwriting it in place tests that the writes clear its tag. */
	*(volatile uint64_t *)&forged.bits[0] = target;
	*(volatile uint64_t *)&forged.bits[1] = upper;
	if (morello_base(&forged) != target ||
	    morello_length(&forged) != aim->size)
		errx(EXIT_FAILURE, "the forgery has the wrong bounds");

	through_forgery.start = &forged;
	through_forgery.distance = 0;
	store_through_slice(&through_forgery);
}
