// SPDX-License-Identifier: BSD-2-Clause
#include "rng.h"

static uint64_t state;

/* SplitMix64 */
uint64_t random_bits(void)
{
	uint64_t bits = state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

void rng_seed(uint64_t seed)
{
	state = seed;
}

uint64_t below(uint64_t limit)
{
	return random_bits() % limit;
}

bool one_in(uint64_t count)
{
	return !below(count);
}

uint64_t awkward_number(void)
{
	uint64_t number;

	switch (below(8)) {
	case 0:
		return random_bits();
	case 1:
	case 2:
		number = 1ull << below(one_in(2) ? 18 : 64);
		number += below(3) - 1;
		return one_in(4) ? -number : number;
	case 3:
	case 4:
		return below(80);
	default:
		return below(9);
	}
}
