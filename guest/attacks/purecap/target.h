/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The start of an attack in pure-capability C. PurecapAttack, in
 * capio/scenarios/purecap_attack.py, runs its program as
 *
 *	PROGRAM DEVICE ROLE SLICE INDEX OFFSET VALUE [PROBE]
 */
#ifndef CAPIO_ATTACKS_PURECAP_TARGET_H
#define CAPIO_ATTACKS_PURECAP_TARGET_H

#include <capio/capio.h>
#include <capio/test.h>
#include <err.h>
#include <stdlib.h>

/* Write @value, @offset bytes on from @pointer. */
struct target {
	struct capio *device;
	const struct capio_slice *slice;
	void *pointer;
	ptrdiff_t offset;
	uint64_t value;
};

static inline const struct capio_slice *need_slice(struct capio *device,
						   const char *name)
{
	const struct capio_slice *slice =
		device ? capio_slice(device, name) : NULL;

	if (!slice)
		errx(EXIT_FAILURE, "%s", capio_error());
	return slice;
}

/* Attaches as any driver would. Call capio_ready() next. */
static inline struct target open_target(int argc, char **argv)
{
	struct target target;

	if (argc != 7 && argc != 8)
		errx(EXIT_FAILURE,
		     "usage: DEVICE ROLE SLICE INDEX OFFSET VALUE [PROBE]");
	target.device = capio_open(argv[1], argv[2]);
	target.slice = need_slice(target.device, argv[3]);
	target.pointer = capio_pointer(target.slice, strtoul(argv[4], NULL, 0));
	target.offset = strtol(argv[5], NULL, 0);
	target.value = strtoull(argv[6], NULL, 0);
	/* Shows that the log sees the device, so that its silence counts. */
	if (argv[7])
		capio_read32(need_slice(target.device, argv[7]), 0);
	return target;
}

#endif
