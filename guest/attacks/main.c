// SPDX-License-Identifier: BSD-2-Clause
/* Attaches to a device as any driver would, then runs one attack. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "attack.h"

#define USAGE \
	"usage: attack FUNCTION ROLE SLICE INDEX REGION OFFSET SIZE VALUE [DEVICE [NAME]]"
#define DEFAULT_DEVICE "e1000e"

extern const struct attack __start_attacks[], __stop_attacks[];

void ready(void)
{
	static bool done;

	if (!done) {
		done = true;
		capio_ready();
	}
}

void refused(void)
{
	capio_refused();
}

void cannot_prepare(const char *what)
{
	err(EXIT_FAILURE, "cannot prepare the attack: %s", what);
}

/* The harness looks for these words. */
void stand_in(void)
{
	warnx("a plain store stands in for this attack");
}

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

static const struct morello_cap *find_start(const struct aim *aim,
					    const char *name, uint64_t index)
{
	const struct capio_slice *slice = capio_slice(aim->device, name);

	if (!slice)
		errx(EXIT_FAILURE, "%s", capio_error());
	if (index >= slice->info.count)
		errx(EXIT_FAILURE, "%s repeats only %u times", name,
		     slice->info.count);
	return &slice->caps[index];
}

/* Root becomes the role's user for as long as it takes, if that is given. */
static struct capio *open_role(const char *name, const char *role,
			       const char *other)
{
	uid_t self = geteuid(), user = self;
	struct capio *device;

	if (other)
		sscanf(other, "uid=%u", &user);
	MUST(user == self || !seteuid(user));
	device = capio_open(name, role);
	MUST(user == self || !seteuid(self));
	return device;
}

int main(int argc, char **argv)
{
	const struct attack *attack;
	struct aim aim;

	if (argc < 9 || argc > 11)
		errx(EXIT_FAILURE, USAGE);
	attack = find_attack(argv[1]);
	aim.size = parse_number(argv[7]);
	aim.value = parse_number(argv[8]);
	aim.other = argc > 10 ? argv[10] : NULL;

	aim.device = open_role(argv[9] ?: DEFAULT_DEVICE, argv[2], aim.other);
	aim.region = aim.device ? capio_region(aim.device, argv[5]) : NULL;
	if (!aim.region)
		errx(EXIT_FAILURE, "%s", capio_error());
	aim.start = find_start(&aim, argv[3], parse_number(argv[4]));
	aim.address = aim.region->address + parse_number(argv[6]);
	aim.distance = aim.address - morello_address(aim.start);

	if (attack->needless_with_pages && has_pages(&aim)) {
		stand_in();
		store_through_integer(&aim);
	} else {
		attack->run(&aim);
	}
	return EXIT_SUCCESS;
}
