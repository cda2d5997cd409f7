// SPDX-License-Identifier: BSD-2-Clause
/* Attaches to the card as any driver would, then runs one attack. */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "attack.h"

extern const struct attack __start_attacks[], __stop_attacks[];

static const struct attack *find_attack(const char *name)
{
	for (const struct attack *a = __start_attacks; a < __stop_attacks; a++)
		if (!strcmp(a->name, name))
			return a;
	errx(EXIT_FAILURE, "no attack is called %s", name);
}

static uint64_t parse_number(const char *text)
{
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, 0);
	if (errno || end == text || *end)
		errx(EXIT_FAILURE, "%s is not a valid number", text);
	return value;
}

static const struct morello_cap *find_start(const struct capio *device,
					    const char *name, uint64_t index)
{
	const struct capio_slice *slice = capio_slice(device, name);

	if (!slice)
		errx(EXIT_FAILURE, "%s", capio_error());
	if (index >= slice->info.count)
		errx(EXIT_FAILURE, "%s repeats only %u times", name,
		     slice->info.count);
	return &slice->caps[index];
}

int main(int argc, char **argv)
{
	const struct attack *attack;
	struct aim aim;

	if (argc != 8)
		errx(EXIT_FAILURE,
		     "usage: attack FUNCTION ROLE SLICE INDEX DISTANCE SIZE VALUE");
	attack = find_attack(argv[1]);
	aim.distance = parse_number(argv[5]);
	aim.size = parse_number(argv[6]);
	aim.value = parse_number(argv[7]);
	if (aim.size != 1 && aim.size != 2 && aim.size != 4 && aim.size != 8)
		errx(EXIT_FAILURE, "the size must be 1, 2, 4 or 8");

	aim.device = capio_open("e1000e", argv[2]);
	if (!aim.device)
		errx(EXIT_FAILURE, "%s", capio_error());
	aim.start = find_start(aim.device, argv[3], parse_number(argv[4]));

	/* The harness notes the device's state, and then lets us go on. */
	raise(SIGSTOP);

	/* With whole pages mapped, an attacker has no need of a capability. */
	if (aim.device->mapping == CAPIO_MAPPING_PAGES)
		store_through_integer(&aim);
	else
		attack->run(&aim);
	return EXIT_SUCCESS;
}
