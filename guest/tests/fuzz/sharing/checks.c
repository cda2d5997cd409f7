// SPDX-License-Identifier: BSD-2-Clause
/* Makes one request or access, and holds its end against what was foretold. */
#include <capio/ioctl.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "../../../attacks/sweep/attempt.h"
#include "../faults.h"
#include "sharing.h"

static bool spoilt;

bool spoil(void)
{
	bool now = one_in(20);

	spoilt |= now;
	return now;
}

static uint64_t unreadable(void)
{
	const uint64_t pointers[] = { 0, -16ull, 0xffff000000000000 };

	return PICK(pointers);
}

uint64_t input(const void *sound)
{
	return spoil() ? unreadable() : (uintptr_t)sound;
}

uint64_t output(void *sound)
{
	static const char read_only[256] __attribute__((aligned(16))) = "-";

	if (!spoil())
		return (uintptr_t)sound;
	return one_in(2) ? unreadable() : (uintptr_t)read_only;
}

uint32_t reserved(void)
{
	return spoil() ? 1u << below(32) : 0;
}

void insist(bool holds, const char *what)
{
	if (!holds)
		errx(EXIT_FAILURE, "%s", what);
}

bool ask(const char *kind, unsigned int command, void *request, bool allowed)
{
	static int fd = -1;
	bool accepted;

	if (fd < 0 && (fd = open(CAPIO_DEVICE_PATH, O_RDWR | O_CLOEXEC)) < 0)
		err(EXIT_FAILURE, CAPIO_DEVICE_PATH);
	accepted = !ioctl(fd, command, input(request));
	if (accepted && (spoilt || !allowed))
		errx(EXIT_FAILURE, "a wrong request to %s was accepted", kind);
	if (!accepted && allowed && !spoilt)
		err(EXIT_FAILURE, "a sound request to %s was refused", kind);
	tally(kind, accepted ? "ok" : strerrorname_np(errno));
	spoilt = false;
	return accepted;
}

void touch(const char *kind, const struct morello_cap *cap, uint64_t offset,
	   uint8_t *shadow, bool writable)
{
	uint64_t address = morello_address(cap) + offset, value = below(256);
	bool store = one_in(2), allowed = shadow && (writable || !store);
	int fault = store ? attempt_store(cap, address, 1, value) :
			    attempt_load(cap, address, 1, &value);

	if (allowed == !!fault)
		errx(EXIT_FAILURE, "%s %s, which should %s, gave: %s", kind,
		     store ? "store" : "load", allowed ? "complete" : "fault",
		     fault_name(fault));
	if (allowed && store)
		*shadow = value;
	if (allowed && *shadow != value)
		errx(EXIT_FAILURE, "%s load gave %#lx, not %#x", kind, value,
		     *shadow);
	tally(kind, fault_name(fault));
}
