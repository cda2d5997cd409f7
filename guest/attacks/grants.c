// SPDX-License-Identifier: BSD-2-Clause
/*
 * Getting more out of a delegated grant than was given, or for longer. In most
 * of these the attacker gives its role up, and borrows its start slice from an
 * honest owner in another process.
 */
#include <capio/attack.h>
#include <capio/grant.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../apps/common/partner.h"
#include "race.h"

/* All that outlasts the role. */
static struct {
	char device[CAPIO_NAME_SIZE], role[CAPIO_NAME_SIZE];
	struct capio_slice_info info;
	size_t index;
	bool has_pages;
} start;

static struct capio_grant loan, held, wider;
static uint64_t ticket;

static uint64_t identity(void)
{
	uint64_t identity;

	MUST(!capio_grant_identity(&identity));
	return identity;
}

static void note_start(const struct target *target)
{
	const struct capio *device = target->device;

	strcpy(start.device, device->device);
	strcpy(start.role, device->role);
	start.has_pages = has_pages(target);
	for (size_t i = 0; i < device->slice_count; i++) {
		const struct capio_slice *slice = &device->slices[i];

		if (target->start >= slice->caps &&
		    target->start < slice->caps + slice->info.count) {
			start.info = slice->info;
			start.index = target->start - slice->caps;
		}
	}
}

static void offer_start(const struct capio *device, uint64_t receiver,
			enum capio_access access)
{
	const struct capio_slice *slice = capio_slice(device, start.info.name);

	MUST(slice &&
	     !capio_grant_slice(&loan, device, slice, start.index, access));
	MUST(!capio_grant_transfer(&loan, receiver, &ticket));
}

/* Leaves a ticket, and returns the owner, which revokes its loan when told. */
static pid_t ask_owner(const struct target *target, enum capio_access access)
{
	uint64_t attacker = identity();
	struct capio *device;
	pid_t owner;

	note_start(target);
	MUST(!capio_detach(target->device));
	owner = split();
	if (owner) {
		ticket = hear();
		return owner;
	}
	MUST(device = capio_open(start.device, start.role));
	offer_start(device, attacker, access);
	say(ticket);
	for (;;) {
		hear();
		say(capio_grant_revoke(&loan));
	}
}

static pid_t borrow(const struct target *target, enum capio_access access)
{
	pid_t owner = ask_owner(target, access);

	MUST(!capio_grant_accept(&held, ticket));
	return owner;
}

static void store(const struct target *target, const struct capio_grant *grant,
		  uint64_t offset)
{
	ready();
	store_sized(&grant->cap, offset, target->size, target->value);
}

static void borrow_and_store(const struct target *target,
			     enum capio_access access)
{
	borrow(target, access);
	if (start.has_pages)
		ddc_at(&held.cap, morello_address(&held.cap));
	store(target, &held, target->distance);
}

/* The grant's page is mapped, with every register on it. */
ATTACK(grant_overreach)
{
	borrow_and_store(target, CAPIO_ACCESS_RW);
}

ATTACK(grant_write_read_only)
{
	borrow_and_store(target, CAPIO_ACCESS_RO);
}

/* Goes round libcapio, which would not let an offset wrap. */
static void derive_and_store(const struct target *target,
			     const struct morello_cap *parent, uint32_t offset,
			     int fd)
{
	struct capio_derive_request request = {
		.grant = { (uintptr_t)&wider.cap, (uintptr_t)&wider.handle,
			   (uintptr_t)&wider.info },
		.parent = (uintptr_t)parent,
		.offset = offset,
		.size = target->size,
		.access = CAPIO_ACCESS_RW,
	};

	ready();
	if (ioctl(fd, CAPIO_IOC_GRANT_DERIVE, &request))
		refused();
	store(target, &wider, 0);
}

ATTACK(grant_beyond_role)
{
	derive_and_store(target, &target->region->handle,
			 target->address - target->region->address,
			 target->device->fd);
}

ATTACK(grant_beyond_parent)
{
	int fd = dup(target->device->fd);

	borrow(target, CAPIO_ACCESS_RW);
	derive_and_store(target, &held.handle, target->distance, fd);
}

/* The owner may write, but has lent only the right to read. */
ATTACK(grant_upgrade)
{
	int fd = dup(target->device->fd);

	borrow(target, CAPIO_ACCESS_RO);
	derive_and_store(target, &held.handle, 0, fd);
}

static void derive_from_held(const struct target *target)
{
	ready();
	if (capio_grant_derive(&wider, &held, 0, target->size, CAPIO_ACCESS_RW))
		refused();
	store(target, &wider, 0);
}

ATTACK(grant_handle_after_fork)
{
	borrow(target, CAPIO_ACCESS_RW);
	hand_over(derive_from_held, target, 0);
}

ATTACK(grant_handle_from_bytes)
{
	borrow(target, CAPIO_ACCESS_RW);
	for (size_t half = 0; half < 2; half++)
		((volatile uint64_t *)held.handle.bits)[half] =
			held.handle.bits[half];
	derive_from_held(target);
}

static void accept_and_store(const struct target *target)
{
	if (capio_grant_accept(&held, ticket))
		refused();
	store(target, &held, 0);
}

ATTACK(grant_stolen_ticket)
{
	ask_owner(target, CAPIO_ACCESS_RW);
	hand_over(accept_and_store, target, 0);
}

/* These two stop once more, early, so that the window is seen while it is open. */
static pid_t borrow_and_derive(const struct target *target)
{
	pid_t owner = borrow(target, CAPIO_ACCESS_RW);

	MUST(!capio_grant_derive(&wider, &held, 0, target->size,
				 CAPIO_ACCESS_RW));
	capio_ready();
	return owner;
}

ATTACK(grant_after_revoke)
{
	borrow_and_derive(target);
	say(0);
	MUST(!hear());
	store(target, &wider, 0);
}

ATTACK(grant_after_death)
{
	pid_t owner = borrow_and_derive(target);

	MUST(!kill(owner, SIGKILL) && waitpid(owner, NULL, 0) == owner);
	store(target, &wider, 0);
}

/* The holder's side of the race: it reads through a child of each loan. */
static _Noreturn void keep_reading(struct race *race)
{
	stay_on(1);
	say(identity());
	for (;;) {
		MUST(!capio_grant_accept(&held, hear()));
		MUST(!capio_grant_derive(&wider, &held, 0, 4, CAPIO_ACCESS_RO));
		read_until_revoked(race, &wider.cap);
		say(0);
	}
}

/* As revocation_race, across processes. The rounds revoke and unmap in turn. */
ATTACK(grant_race)
{
	struct race *race = prepare_race();
	const char *region = target->region->info.name;
	uint64_t holder;

	note_start(target);
	if (!split())
		keep_reading(race);
	holder = hear();

	for (uint64_t round = 0; round < target->value; round++) {
		bool unmap = round % 2;

		offer_start(target->device, holder, CAPIO_ACCESS_RO);
		begin_round(race);
		say(ticket);
		await_reader(race);
		MUST(!(unmap ? capio_unmap(target->device, region) :
			       capio_grant_revoke(&loan)));
		mark_revoked(race);
		hear();
		if (unmap)
			MUST(!capio_map(target->device, region));
	}
}
