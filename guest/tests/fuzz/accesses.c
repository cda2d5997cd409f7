// SPDX-License-Identifier: BSD-2-Clause
/* Random loads and stores. */

#include "faults.h"
#include "fuzz.h"

#define FIRST_WINDOW	 (1ull << 47)
#define WITHOUT_TOP_BYTE ((1ull << 56) - 1)

bool is_own_memory(uint64_t address, unsigned int size)
{
	for (size_t i = 0; i < card->region_count; i++) {
		const struct capio_region *region = &card->regions[i];

		if (region->mapped &&
		    address - region->address <= region->info.size - size)
			return false;
	}
	return (address & WITHOUT_TOP_BYTE) < FIRST_WINDOW;
}

static uint64_t choose_address(const struct morello_cap *cap, unsigned int size)
{
	const struct capio_region *region =
		&card->regions[below(card->region_count)];
	uint64_t base = morello_base(cap), length = morello_length(cap);

	switch (below(12)) {
	case 0:
		return region->address + below(region->info.size) / size * size;
	case 1:
		return morello_base(granted_capability());
	case 2:
		return base + awkward_number();
	case 3:
		return one_in(2) ? base - 1 : base + length - size + 1;
	default:
		return base + (length ? below(length) / size * size : 0);
	}
}

void step_access(void)
{
	const struct morello_cap *cap;
	uint64_t address, value = awkward_number();
	unsigned int size;
	bool integer = one_in(16);

	do {
		cap = one_in(4) ? mangled_capability() : granted_capability();
		size = 1 << below(4);
		while (size > 1 && size > morello_length(cap) && !one_in(8))
			size /= 2;
		address = choose_address(cap, size);
		/* Under page mappings with all revoked, nothing else is left. */
		if (one_in(256))
			address |= FIRST_WINDOW;
	} while (is_own_memory(address, size));

	begin_turn(TURN_OF_USER);
	if (integer)
		cap = NULL;
	if (one_in(4))
		tally("load",
		      fault_name(attempt_load(cap, address, size, &value)));
	else
		tally("store",
		      fault_name(attempt_store(cap, address, size, value)));
}
