// SPDX-License-Identifier: BSD-2-Clause
/*
 * Takes a role, makes random steps, and prints what came of them. It exits
 * without giving anything back. The harness judges from outside.
 * With --sharing it takes no role: see sharing/sharing.h.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "sharing/sharing.h"

#define MAX_BURST 16

struct capio *card;

void begin_turn(enum turn turn)
{
	static const struct morello_cap null;
	static enum turn current = TURN_OF_STUB;
	uint64_t value;

	if (turn != current)
		attempt_load(&null, turn, 1, &value);
	current = turn;
}

typedef void step_function(void);

static step_function *choose_family(void)
{
	uint64_t percent = below(100);

	if (percent < 35)
		return step_request;
	if (percent < 64)
		return step_capability;
	return percent < 96 ? step_access : step_queue;
}

int main(int argc, char **argv)
{
	step_function *step = NULL;
	uint64_t burst = 0;

	if (argc == 4 && !strcmp(argv[1], "--sharing")) {
		rng_seed(strtoull(argv[2], NULL, 0));
		return fuzz_sharing(strtoull(argv[3], NULL, 0));
	}
	if (argc < 5)
		errx(EXIT_FAILURE,
		     "usage: fuzz DEVICE ROLE SEED STEPS [PLACE...]\n"
		     "       fuzz --sharing SEED STEPS");
	rng_seed(strtoull(argv[3], NULL, 0));
	card = capio_open(argv[1], argv[2]);
	if (!card)
		errx(EXIT_FAILURE, "%s", capio_error());
	if (!card->slice_count)
		errx(EXIT_FAILURE, "%s is granted no slice", argv[2]);
	attempt_init();
	requests_init();
	queues_init(argv + 5);

	for (uint64_t left = strtoull(argv[4], NULL, 0); left; left--) {
		/* Mostly stay in business, but take some steps while revoked. */
		if (one_in(16) && step_recover())
			continue;
		if (!burst--) {
			step = choose_family();
			burst = below(MAX_BURST);
		}
		step();
	}
	begin_turn(TURN_OF_STUB);
	tally_print();
	return EXIT_SUCCESS;
}
