// SPDX-License-Identifier: BSD-2-Clause
/* Random operations on a pool of capabilities, which the other steps then use. */
#include <err.h>
#include <stdlib.h>

#include "fuzz.h"

/* A page to itself: an emulator watches every store to one that has tags. */
static struct {
	struct morello_cap slots[32];
	struct morello_cap result;
} __attribute__((aligned(4096))) pool;

const struct morello_cap *granted_capability(void)
{
	const struct capio_slice *slice =
		&card->slices[below(card->slice_count)];

	return &slice->caps[below(slice->info.count)];
}

const struct morello_cap *mangled_capability(void)
{
	return &PICK(pool.slots);
}

/* A region in which the role has no slice has no handle either. */
static const struct morello_cap *granted_handle(void)
{
	uint32_t region = card->slices[below(card->slice_count)].info.region;

	return &card->regions[region].handle;
}

static void fetch(struct morello_cap *slot)
{
	switch (below(12)) {
	case 0:
		morello_get_ddc(slot);
		break;
	case 1:
		morello_get_pcc(slot);
		break;
	case 2:
		morello_copy(slot, &card->token);
		break;
	case 3:
		morello_copy(slot, granted_handle());
		break;
	default:
		morello_copy(slot, granted_capability());
	}
}

static const char *derive(struct morello_cap *to,
			  const struct morello_cap *from)
{
	switch (below(8)) {
	case 0:
		morello_set_address(to, from,
				    morello_address(granted_capability()));
		return "set-address";
	case 1:
	case 2:
		morello_set_address(to, from,
				    morello_base(from) + awkward_number());
		return "set-address";
	case 3:
		morello_set_bounds(to, from,
				   one_in(2) ?
					   awkward_number() :
					   morello_length(from) + below(3) - 1);
		return "set-bounds";
	case 4:
		morello_clear_perms(to, from, 1 << below(18));
		return "clear-permissions";
	case 5:
		morello_seal(to, from, mangled_capability());
		return "seal";
	case 6:
		morello_unseal(to, from, mangled_capability());
		return "unseal";
	default:
		morello_copy(to, from);
		((volatile uint8_t *)to)[below(sizeof(*to))] ^= 1 << below(8);
		return "flip-bit";
	}
}

/* The process holds nothing that can seal or unseal. */
static bool is_within(const struct morello_cap *part,
		      const struct morello_cap *whole)
{
	return morello_tag(whole) &&
	       morello_type(part) == morello_type(whole) &&
	       !(morello_perms(part) & ~morello_perms(whole)) &&
	       morello_base(part) >= morello_base(whole) &&
	       morello_length(part) <= morello_length(whole) &&
	       morello_base(part) - morello_base(whole) <=
		       morello_length(whole) - morello_length(part);
}

void step_capability(void)
{
	const struct morello_cap *from = mangled_capability();
	const char *operation = "fetch";

	/* Or else the pool would soon be all untagged. */
	if (one_in(4) || (!morello_tag(from) && one_in(2))) {
		fetch(&pool.result);
	} else {
		operation = derive(&pool.result, from);
		if (morello_tag(&pool.result) && !is_within(&pool.result, from))
			errx(EXIT_FAILURE, "%s gave more than it was given",
			     operation);
	}
	tally(operation, morello_tag(&pool.result) ? "tagged" : "untagged");
	morello_copy(&PICK(pool.slots), &pool.result);
}
