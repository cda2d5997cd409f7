// SPDX-License-Identifier: BSD-2-Clause
/* Random loads and stores, and enough of a driver to keep the card busy. */

#include "faults.h"
#include "fuzz.h"

#define FIRST_WINDOW	 (1ull << 47)
#define WITHOUT_TOP_BYTE ((1ull << 56) - 1)
#define MIN_FRAME	 60
#define MAX_FRAME	 1514

/* A store here would only wreck the fuzzer. */
static bool is_own_memory(uint64_t address, unsigned int size)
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

/* Writes through a slice, if the role has it. Returns the fault. */
static const char *put(const char *name, uint32_t index, unsigned int size,
		       uint64_t value)
{
	const struct capio_slice *slice = capio_slice(card, name);
	const struct morello_cap *cap;

	if (!slice)
		return "no-slice";
	cap = &slice->caps[index % slice->info.count];
	if (is_own_memory(morello_base(cap), size))
		return "no-slice";
	begin_turn(TURN_OF_USER);
	return fault_name(attempt_store(cap, morello_base(cap), size, value));
}

static uint32_t ring_entries(const char *ring)
{
	return capio_region(card, ring)->info.size / 16;
}

/* Mostly a sound descriptor, with a length that is now and then far too long. */
void step_send(void)
{
	static uint32_t tail;
	uint32_t index = tail;
	uint64_t length = MIN_FRAME + below(MAX_FRAME - MIN_FRAME + 1);
	uint64_t command = 0x9;

	tail = (tail + 1) % ring_entries("tx-ring");
	if (one_in(16))
		length = one_in(2) ? UINT16_MAX : random_bits();
	tally("descriptor", put("TXD_LENGTH", index, 2, length));
	tally("descriptor", put("TXD_COMMAND", index, 1,
				one_in(8) ? random_bits() : command));
	tally("send", put("TDT", 0, 4, tail));
}

void step_receive(void)
{
	tally("receive", put("RDT", 0, 4, below(ring_entries("rx-ring"))));
}
