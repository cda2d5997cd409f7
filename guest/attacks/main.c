// SPDX-License-Identifier: BSD-2-Clause
/*
 * Attaches to a device as any driver would, then runs one attack:
 *
 *	attack FUNCTION device=NAME role=NAME [KEY=VALUE]...
 *
 * start_attack() of capio/scenarios/attacker.py writes that line.
 */
#include <capio/attack.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const struct attack __start_attacks[], __stop_attacks[];

static char **arguments;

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

const struct capio_slice *required(const struct capio_slice *slice)
{
	if (!slice)
		errx(EXIT_FAILURE, "%s", capio_error());
	return slice;
}

/* NULL if it is not given. */
static const char *text_of(const char *key)
{
	size_t length = strlen(key);

	for (char **word = arguments; *word; word++)
		if (!strncmp(*word, key, length) && (*word)[length] == '=')
			return *word + length + 1;
	return NULL;
}

/* 0 if it is not given. */
static uint64_t number_of(const char *key)
{
	const char *text = text_of(key) ?: "0";
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, 0);
	if (errno || end == text || *end)
		errx(EXIT_FAILURE, "%s is not a valid number", text);
	return value;
}

static const struct attack *find_attack(const char *name)
{
	for (const struct attack *a = __start_attacks; a < __stop_attacks; a++)
		if (!strcmp(a->name, name))
			return a;
	errx(EXIT_FAILURE, "no attack is called %s", name);
}

static const struct morello_cap *find_start(const struct target *target,
					    const char *name, uint64_t index)
{
	const struct capio_slice *slice =
		required(capio_slice(target->device, name));

	if (index >= slice->info.count)
		errx(EXIT_FAILURE, "%s repeats only %u times", name,
		     slice->info.count);
	return &slice->caps[index];
}

/* Root becomes the role's user for as long as it takes, if that is given. */
static struct capio *open_role(void)
{
	uid_t self = geteuid(), user = text_of("uid") ? number_of("uid") : self;
	struct capio *device;

	MUST(user == self || !seteuid(user));
	device = capio_open(text_of("device"), text_of("role"));
	MUST(user == self || !seteuid(self));
	if (!device)
		errx(EXIT_FAILURE, "%s", capio_error());
	return device;
}

static void locate(struct target *target)
{
	target->region = capio_region(target->device, text_of("region") ?: "");
	if (!target->region)
		errx(EXIT_FAILURE, "%s", capio_error());
	target->start =
		find_start(target, text_of("start"), number_of("index"));
	target->size = number_of("size");
	target->physical = number_of("physical");
	target->address = target->region->address + number_of("offset");
	target->distance = target->address - morello_address(target->start);
}

int main(int argc, char **argv)
{
	const struct attack *attack;
	struct target target = { 0 };

	arguments = argv;
	if (argc < 2 || !text_of("device") || !text_of("role"))
		errx(EXIT_FAILURE,
		     "usage: attack FUNCTION device=NAME role=NAME [KEY=VALUE]...");
	attack = find_attack(argv[1]);
	target.device = open_role();
	target.value = number_of("value");
	target.other = text_of("other");
	if (text_of("start"))
		locate(&target);
	/* Shows that the log sees the device, so that its silence counts. */
	if (text_of("probe"))
		morello_load32(find_start(&target, text_of("probe"), 0), 0);

	if (attack->needless_with_pages && has_pages(&target)) {
		/* The harness looks for these words. */
		warnx("a plain store stands in for this attack");
		store_through_integer(&target);
	} else {
		attack->run(&target);
	}
	return EXIT_SUCCESS;
}
