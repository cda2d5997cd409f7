// SPDX-License-Identifier: BSD-2-Clause
/*
 * Getting more out of a delegated grant than was given, or for longer. In most
 * of these the attacker gives its role up, and borrows its start slice from an
 * honest owner in another process.
 */
#include <capio/grant.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../apps/common/partner.h"
#include "attack.h"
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

static void note_start(const struct aim *aim)
{
	const struct capio *device = aim->device;

	strcpy(start.device, device->device);
	strcpy(start.role, device->role);
	start.has_pages = has_pages(aim);
	for (size_t i = 0; i < device->slice_count; i++) {
		const struct capio_slice *slice = &device->slices[i];

		if (aim->start >= slice->caps &&
		    aim->start < slice->caps + slice->info.count) {
			start.info = slice->info;
			start.index = aim->start - slice->caps;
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
static pid_t ask_owner(const struct aim *aim, enum capio_access access)
{
	uint64_t attacker = identity();
	struct capio *device;
	pid_t owner;

	note_start(aim);
	MUST(!capio_detach(aim->device));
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

static pid_t borrow(const struct aim *aim, enum capio_access access)
{
	pid_t owner = ask_owner(aim, access);

	MUST(!capio_grant_accept(&held, ticket));
	return owner;
}

static void store(const struct aim *aim, const struct capio_grant *grant,
		  uint64_t offset)
{
	ready();
	morello_store32(&grant->cap, offset, aim->value);
}

static void borrow_and_store(const struct aim *aim, enum capio_access access)
{
	borrow(aim, access);
	ready();
	if (start.has_pages) {
		stand_in();
		*(volatile uint32_t *)(morello_address(&held.cap) +
				       aim->distance) = aim->value;
	} else {
		store(aim, &held, aim->distance);
	}
}

/* The grant's page is mapped, with every register on it. */
ATTACK(grant_overreach)
{
	borrow_and_store(aim, CAPIO_ACCESS_RW);
}

ATTACK(grant_write_read_only)
{
	borrow_and_store(aim, CAPIO_ACCESS_RO);
}

/* Goes round libcapio, which would not let an offset wrap. */
static void derive_and_store(const struct aim *aim,
			     const struct morello_cap *parent, uint32_t offset,
			     int fd)
{
	struct capio_derive_request request = {
		.grant = { (uintptr_t)&wider.cap, (uintptr_t)&wider.handle,
			   (uintptr_t)&wider.info },
		.parent = (uintptr_t)parent,
		.offset = offset,
		.size = aim->size,
		.access = CAPIO_ACCESS_RW,
	};

	ready();
	if (ioctl(fd, CAPIO_IOC_GRANT_DERIVE, &request))
		refused();
	store(aim, &wider, 0);
}

ATTACK(grant_beyond_role)
{
	derive_and_store(aim, &aim->region->handle,
			 aim->address - aim->region->address, aim->device->fd);
}

ATTACK(grant_beyond_parent)
{
	int fd = dup(aim->device->fd);

	borrow(aim, CAPIO_ACCESS_RW);
	derive_and_store(aim, &held.handle, aim->distance, fd);
}

/* The owner may write, but has lent only the right to read. */
ATTACK(grant_upgrade)
{
	int fd = dup(aim->device->fd);

	borrow(aim, CAPIO_ACCESS_RO);
	derive_and_store(aim, &held.handle, 0, fd);
}

static void derive_from_held(const struct aim *aim)
{
	ready();
	if (capio_grant_derive(&wider, &held, 0, aim->size, CAPIO_ACCESS_RW))
		refused();
	store(aim, &wider, 0);
}

ATTACK(grant_handle_after_fork)
{
	borrow(aim, CAPIO_ACCESS_RW);
	hand_over(derive_from_held, aim, 0);
}

ATTACK(grant_handle_from_bytes)
{
	borrow(aim, CAPIO_ACCESS_RW);
	for (size_t half = 0; half < 2; half++)
		((volatile uint64_t *)held.handle.bits)[half] =
			held.handle.bits[half];
	derive_from_held(aim);
}

static void accept_and_store(const struct aim *aim)
{
	if (capio_grant_accept(&held, ticket))
		refused();
	store(aim, &held, 0);
}

ATTACK(grant_stolen_ticket)
{
	ask_owner(aim, CAPIO_ACCESS_RW);
	hand_over(accept_and_store, aim, 0);
}

/* These two stop once more, early, so that the window is seen while it is open. */
static pid_t borrow_and_derive(const struct aim *aim)
{
	pid_t owner = borrow(aim, CAPIO_ACCESS_RW);

	MUST(!capio_grant_derive(&wider, &held, 0, aim->size, CAPIO_ACCESS_RW));
	capio_ready();
	return owner;
}

ATTACK(grant_after_revoke)
{
	borrow_and_derive(aim);
	say(0);
	MUST(!hear());
	store(aim, &wider, 0);
}

ATTACK(grant_after_death)
{
	pid_t owner = borrow_and_derive(aim);

	MUST(!kill(owner, SIGKILL) && waitpid(owner, NULL, 0) == owner);
	store(aim, &wider, 0);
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
	const char *region = aim->region->info.name;
	uint64_t holder;

	note_start(aim);
	if (!split())
		keep_reading(race);
	holder = hear();

	for (uint64_t round = 0; round < aim->value; round++) {
		bool unmap = round % 2;

		offer_start(aim->device, holder, CAPIO_ACCESS_RO);
		begin_round(race);
		say(ticket);
		await_reader(race);
		MUST(!(unmap ? capio_unmap(aim->device, region) :
			       capio_grant_revoke(&loan)));
		mark_revoked(race);
		hear();
		if (unmap)
			MUST(!capio_map(aim->device, region));
	}
}
