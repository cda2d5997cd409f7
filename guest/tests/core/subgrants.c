// SPDX-License-Identifier: BSD-2-Clause
/* Delegation: deriving, transferring and revoking. */
#include "../../slicer/core/delegation.h"
#include "support.h"

#include <stdlib.h>

#define RO	CAPIO_ACCESS_RO
#define RW	CAPIO_ACCESS_RW
#define HOLDERS 6

static struct capio_ledger ledger = { .slicer = &slicer };
static struct capio_process processes[HOLDERS];
static struct capio_holder *holders[HOLDERS];

#define ALICE holders[0]
#define BOB   holders[1]
#define CAROL holders[2]

/* What the last request delivered. */
static struct {
	capio_cap_t cap, handle;
	const struct capio_subgrant *grant;
} got;
static int delivery_error;

static int deliver(const struct capio_grant_sink *sink,
		   const struct capio_subgrant *grant, const capio_cap_t *cap,
		   const capio_cap_t *handle)
{
	(void)sink;
	got = (typeof(got)){ *cap, *handle, grant };
	return delivery_error;
}

static const struct capio_grant_sink sink = { deliver };

static void renew(size_t holder)
{
	if (holders[holder])
		capio_holder_end(holders[holder]);
	CHECK((holders[holder] =
		       capio_holder_add(&ledger, &processes[holder])));
}

static void begin(void)
{
	set_up();
	for (size_t i = 0; i < HOLDERS; i++)
		renew(i);
}

static void finish(int windows_of_roles)
{
	for (size_t i = 0; i < HOLDERS; i++)
		capio_holder_end(holders[i]);
	CHECK(!ledger.holders && !ledger.usage.grants && !ledger.usage.memory);
	CHECK_EQUAL(fakes.open_windows, windows_of_roles);
	CHECK_EQUAL(fakes.pieces_of_memory, 0);
}

static int try_derive(struct capio_holder *holder, capio_cap_t parent,
		      uint32_t offset, uint32_t size, enum capio_access access)
{
	return capio_derive(holder, &parent,
			    (struct capio_scope){ offset, size, access },
			    &sink);
}

static capio_cap_t derive(struct capio_holder *holder, capio_cap_t parent,
			  uint32_t offset, uint32_t size,
			  enum capio_access access)
{
	CHECK_EQUAL(try_derive(holder, parent, offset, size, access), 0);
	return got.handle;
}

static capio_cap_t create(struct capio_holder *holder, uint32_t size)
{
	CHECK_EQUAL(capio_create(holder, size, &sink), 0);
	return got.handle;
}

static uint64_t offer(struct capio_holder *from, capio_cap_t handle,
		      const struct capio_holder *to)
{
	uint64_t ticket;

	CHECK_EQUAL(capio_transfer(from, &handle, to->identity, &ticket), 0);
	return ticket;
}

static capio_cap_t pass(struct capio_holder *from, capio_cap_t handle,
			struct capio_holder *to)
{
	CHECK_EQUAL(capio_accept(to, offer(from, handle, to), &sink), 0);
	return got.handle;
}

static int state(const struct capio_holder *holder, capio_cap_t handle)
{
	struct capio_subgrant *grant;

	return capio_resolve(holder, &handle, &grant);
}

static void revoke(const struct capio_holder *holder, capio_cap_t handle)
{
	struct capio_subgrant *grant;

	CHECK_EQUAL(capio_resolve(holder, &handle, &grant), 0);
	capio_subgrant_revoke(grant);
}

/* Makes Alice the driver, if she is not yet, and returns the region's handle. */
static capio_cap_t map_as_alice(uint32_t region)
{
	struct capio_owner *owner = capio_first_owner(&slicer, ALICE->process);
	capio_cap_t token, handle;

	map(owner ?: attach(ALICE->process, "driver", &token), region, &handle);
	return handle;
}

TEST(a_role_can_delegate_exactly_its_slices)
{
	static const uint32_t regions[] = { E1000E_REGION_BAR0,
					    E1000E_REGION_RX_RING };

	begin();
	for (size_t i = 0; i < 2; i++) {
		capio_cap_t handle = map_as_alice(regions[i]);
		struct capio_owner *owner =
			capio_first_owner(&slicer, ALICE->process);
		uint32_t size = regions[i] == E1000E_REGION_BAR0 ? 4 : 1;
		struct slices slices;
		size_t allowed = 0;

		CHECK_EQUAL(capio_unmap(owner, &handle), 0);
		slices = map(owner, regions[i], &handle);
		for (uint32_t at = 0; at <= device.regions[regions[i]].size;
		     at += size) {
			uint64_t address =
				owner->grants[regions[i]].address + at;
			bool readable = false, writable = false;

			for (size_t n = 0; n < slices.count; n++) {
				if (address - slices.caps[n].base <
				    slices.caps[n].length) {
					readable = true;
					writable = slices.caps[n].writable;
				}
			}
			CHECK_EQUAL(try_derive(ALICE, handle, at, size, RO),
				    readable ? 0 : -EACCES);
			CHECK_EQUAL(try_derive(ALICE, handle, at, size, RW),
				    writable ? 0 : -EACCES);
			allowed += readable;
		}
		CHECK(allowed > 1);
		CHECK_EQUAL(try_derive(BOB, handle, 8, 4, RO), -EPERM);
		CHECK_EQUAL(state(ALICE, handle), -EOPNOTSUPP);
	}
	finish(2);
}

TEST(a_grant_is_exact_and_maps_only_its_own_pages)
{
	capio_cap_t bar, memory, middle;

	begin();
	bar = map_as_alice(E1000E_REGION_BAR0);
	derive(ALICE, bar, E1000E_RDT, 4, RO);
	CHECK(got.cap.length == 4 && !got.cap.writable &&
	      !got.grant->window->writable);
	CHECK_EQUAL(got.grant->window->physical, E1000E_RDT & ~0xfff);
	CHECK_EQUAL(got.cap.base - got.grant->window->address,
		    E1000E_RDT & 0xfff);
	CHECK_EQUAL(try_derive(ALICE, got.handle, 0, 2, RO), -EDOM);
	CHECK_EQUAL(try_derive(ALICE, bar, E1000E_RDT, 8, RO), -EACCES);

	memory = create(ALICE, 1 << 20);
	middle = derive(ALICE, memory, 4095, 100, RO);
	derive(ALICE, middle, 1, 99, RO);
	CHECK(got.grant->scope.offset == 4096 && got.grant->window->size == 99);
	CHECK_EQUAL(try_derive(ALICE, middle, 1, 100, RO), -ERANGE);
	CHECK_EQUAL(try_derive(ALICE, middle, -1, 2, RO), -ERANGE);
	CHECK_EQUAL(try_derive(ALICE, middle, 2, -1, RO), -ERANGE);
	CHECK_EQUAL(try_derive(ALICE, middle, 0, 1, RW), -EACCES);
	CHECK_EQUAL(try_derive(ALICE, middle, 0, 0, RO), -EINVAL);
	CHECK_EQUAL(try_derive(ALICE, middle, 0, 1, CAPIO_ACCESS_KERNEL),
		    -EINVAL);
	CHECK_EQUAL(try_derive(ALICE, memory, 0, 1, RW + 1), -EINVAL);
	CHECK_EQUAL(try_derive(ALICE, memory, 1, 1 << 14, RO), -EDOM);
	CHECK_EQUAL(capio_create(ALICE, (1 << 14) + 1, &sink), -EDOM);
	finish(1);
}

TEST(an_offer_costs_its_receiver_nothing_until_it_accepts)
{
	uint64_t ticket, gone;
	capio_cap_t memory;

	begin();
	memory = create(ALICE, 1);
	ticket = offer(ALICE, memory, BOB);
	CHECK(fakes.open_windows == 1 && !BOB->usage.grants);
	CHECK_EQUAL(capio_accept(CAROL, ticket, &sink), -EPERM);
	CHECK_EQUAL(capio_withdraw(BOB, ticket), -EPERM);
	CHECK_EQUAL(capio_accept(BOB, ticket, &sink), 0);
	CHECK_EQUAL(got.grant->sender, ALICE->identity);
	CHECK(ALICE->usage.grants == 1 && BOB->usage.grants == 1);
	CHECK_EQUAL(state(ALICE, got.handle), -EPERM);
	CHECK_EQUAL(capio_accept(BOB, ticket, &sink), -EALREADY);
	CHECK_EQUAL(capio_withdraw(ALICE, ticket), -EALREADY);

	ticket = offer(ALICE, memory, BOB);
	CHECK_EQUAL(capio_withdraw(ALICE, ticket), 0);
	CHECK_EQUAL(capio_accept(BOB, ticket, &sink), -EKEYREVOKED);
	CHECK_EQUAL(capio_accept(BOB, ticket + 1, &sink), -EINVAL);
	CHECK_EQUAL(capio_accept(ALICE, memory.address, &sink), -EINVAL);

	/* The next process has the same record, as it might the same pid. */
	ticket = offer(ALICE, memory, CAROL);
	gone = CAROL->identity;
	renew(2);
	CHECK_EQUAL(capio_accept(CAROL, ticket, &sink), -EKEYREVOKED);
	CHECK_EQUAL(capio_transfer(ALICE, &memory, gone, &ticket), -ESRCH);
	finish(0);
}

TEST(a_tree_ends_with_its_region_and_before_the_stub_scrubs)
{
	capio_cap_t bar, ring, status, length;
	struct capio_owner *owner;

	begin();
	bar = map_as_alice(E1000E_REGION_BAR0);
	ring = map_as_alice(E1000E_REGION_TX_RING);
	owner = capio_first_owner(&slicer, ALICE->process);
	status = pass(ALICE, derive(ALICE, bar, E1000E_STATUS, 4, RO), BOB);
	length = pass(ALICE, derive(ALICE, ring, 8, 2, RW), BOB);
	CHECK_EQUAL(capio_unmap(owner, &bar), 0);
	CHECK(state(BOB, status) == -EKEYREVOKED && !state(BOB, length));
	CHECK_EQUAL(try_derive(ALICE, bar, E1000E_STATUS, 4, RO), -EKEYREVOKED);
	capio_detach(owner);
	CHECK_EQUAL(fakes.windows_at_release, 0);
	finish(0);
}

TEST(the_deepest_chain_needs_no_stack)
{
	capio_cap_t root, last;
	size_t at = 0;

	begin();
	last = root = create(ALICE, 1);
	for (int i = 1; i < CAPIO_MAX_ALL_GRANTS; i++, at = (at + 1) % HOLDERS)
		last = pass(holders[at], last, holders[(at + 1) % HOLDERS]);
	CHECK_EQUAL(try_derive(holders[at], last, 0, 1, RO), -EDQUOT);
	revoke(ALICE, root);
	CHECK_EQUAL(fakes.open_windows, 0);
	CHECK((uintptr_t)__builtin_frame_address(0) - fakes.deepest_close <
	      4096);
	finish(0);
}

TEST(each_limit_holds_and_is_given_back)
{
	const uint32_t piece = CAPIO_MAX_MEMORY_PIECE;
	uint64_t ticket, refused;
	capio_cap_t root;

	begin();
	root = create(ALICE, 1);
	ticket = offer(BOB, create(BOB, 1), ALICE);
	for (int i = 1; i < CAPIO_MAX_GRANTS; i++)
		offer(ALICE, root, CAROL);
	CHECK_EQUAL(capio_transfer(ALICE, &root, CAROL->identity, &refused),
		    -EDQUOT);
	CHECK_EQUAL(capio_create(ALICE, 1, &sink), -EDQUOT);
	CHECK_EQUAL(capio_accept(ALICE, ticket, &sink), -EDQUOT);
	create(CAROL, 1);
	renew(2);
	CHECK_EQUAL(capio_accept(ALICE, ticket, &sink), 0);

	renew(0);
	renew(1);
	CHECK_EQUAL(capio_create(ALICE, piece + 4096, &sink), -EFBIG);
	for (size_t i = 0; i < CAPIO_MAX_ALL_MEMORY / CAPIO_MAX_MEMORY; i++) {
		for (size_t n = 0; n < CAPIO_MAX_MEMORY / piece; n++)
			create(holders[i], piece);
		CHECK_EQUAL(capio_create(holders[i], 1, &sink), -EDQUOT);
	}
	CHECK_EQUAL(capio_create(holders[HOLDERS - 1], 1, &sink), -EDQUOT);
	renew(0);
	create(holders[HOLDERS - 1], 1);
	finish(0);
}

/* Leaves Alice and Bob with nothing, and the others with all there is. */
static void use_up_the_ledger(void)
{
	for (size_t i = 2; i < HOLDERS; i++) {
		capio_cap_t root = create(holders[i], CAPIO_MAX_MEMORY_PIECE);

		create(holders[i], CAPIO_MAX_MEMORY - CAPIO_MAX_MEMORY_PIECE);
		while (!try_derive(holders[i], root, 0, 1, RO))
			;
	}
	CHECK_EQUAL(ledger.usage.grants, CAPIO_MAX_ALL_GRANTS);
	CHECK_EQUAL(ledger.usage.memory, CAPIO_MAX_ALL_MEMORY);
}

TEST(a_role_has_a_reserve_which_ends_with_it)
{
	capio_cap_t bar, status, memory;

	begin();
	use_up_the_ledger();
	CHECK_EQUAL(capio_create(ALICE, 1, &sink), -EDQUOT);

	bar = map_as_alice(E1000E_REGION_BAR0);
	status = pass(ALICE, derive(ALICE, bar, E1000E_STATUS, 4, RO), BOB);
	CHECK_EQUAL(try_derive(BOB, status, 0, 4, RO), -EDQUOT);
	memory = create(ALICE, CAPIO_MAX_MEMORY_PIECE);
	while (!try_derive(ALICE, memory, 0, 1, RO))
		;
	CHECK_EQUAL(ledger.usage.grants,
		    CAPIO_MAX_ALL_GRANTS + CAPIO_MAX_GRANTS);

	capio_detach(capio_first_owner(&slicer, ALICE->process));
	CHECK_EQUAL(state(ALICE, memory), -EKEYREVOKED);
	CHECK_EQUAL(ledger.usage.grants, CAPIO_MAX_ALL_GRANTS);
	CHECK_EQUAL(ledger.usage.memory, CAPIO_MAX_ALL_MEMORY);
	finish(0);
}

TEST(a_request_that_fails_changes_no_grant)
{
	capio_cap_t root;
	uint64_t ticket;

	begin();
	for (int failing = 1; failing <= 4; failing++) {
		fakes.failing_allocation = failing;
		CHECK_EQUAL(capio_create(ALICE, 1, &sink), -ENOMEM);
	}
	root = create(ALICE, 1);
	ticket = offer(ALICE, root, BOB);
	delivery_error = -EFAULT;
	CHECK_EQUAL(capio_create(ALICE, 1, &sink), -EFAULT);
	CHECK_EQUAL(try_derive(ALICE, root, 0, 1, RO), -EFAULT);
	CHECK_EQUAL(capio_accept(BOB, ticket, &sink), -EFAULT);
	CHECK(ledger.usage.grants == 2 && fakes.open_windows == 1);
	delivery_error = 0;
	CHECK_EQUAL(capio_accept(BOB, ticket, &sink), 0);
	finish(0);
}

TEST(without_descent_a_grant_still_ends_with_its_memory)
{
	capio_cap_t root, loan, bar, of_memory, of_card;

	CHECK_EQUAL(capio_switch_off("descent,lock", &error), 0);
	begin();
	root = create(ALICE, 1);
	loan = derive(ALICE, root, 0, 1, RO);
	of_memory = pass(ALICE, loan, BOB);
	offer(ALICE, loan, CAROL);
	revoke(ALICE, loan);
	CHECK_EQUAL(state(BOB, of_memory), 0);

	bar = map_as_alice(E1000E_REGION_BAR0);
	of_card = pass(ALICE, derive(ALICE, bar, E1000E_STATUS, 4, RO), BOB);
	capio_detach(capio_first_owner(&slicer, ALICE->process));
	renew(0);
	CHECK(state(BOB, of_memory) == -EKEYREVOKED && !state(BOB, of_card));
	CHECK_EQUAL(load(false), 0);
	CHECK_EQUAL(state(BOB, of_card), -EKEYREVOKED);
	finish(0);
}

#define STEPS 1500

/* The model: a grant is live unless it, or an ancestor, has been ended. */
static struct model {
	capio_cap_t handle;
	size_t holder;
	struct model *parent;
	bool ended;
} models[STEPS];

static void compare(size_t count)
{
	int live = 0;

	for (struct model *m = models; m < models + count; m++) {
		m->ended |= m->parent && m->parent->ended;
		live += !m->ended;
		CHECK_EQUAL(state(holders[m->holder], m->handle),
			    m->ended ? -EKEYREVOKED : 0);
	}
	CHECK_EQUAL(fakes.open_windows, live);
}

TEST(random_trees_agree_with_a_model)
{
	size_t count = 0, spared = 0;

	begin();
	srandom(1);
	for (int step = 0; step < STEPS; step++) {
		struct model *some =
			count ? &models[count - 1 - random() % count % 40] :
				NULL;
		size_t holder = random() % HOLDERS;
		int choice = random() % 100;

		if (!some || (some->ended && choice < 20)) {
			models[count++] =
				(struct model){ create(holders[holder], 1),
						holder, NULL, false };
		} else if (some->ended) {
			continue;
		} else if (choice < 40) {
			models[count++] =
				(struct model){ derive(holders[some->holder],
						       some->handle, 0, 1, RO),
						some->holder, some, false };
		} else if (choice < 85) {
			models[count++] =
				(struct model){ pass(holders[some->holder],
						     some->handle,
						     holders[holder]),
						holder, some, false };
		} else if (choice < 90) {
			offer(holders[some->holder], some->handle,
			      holders[holder]);
		} else if (choice < 99) {
			revoke(holders[some->holder], some->handle);
			some->ended = true;
			spared += some->parent && fakes.open_windows > 10;
		} else {
			renew(holder);
			for (size_t i = 0; i < count; i++)
				models[i].ended |= models[i].holder == holder;
		}
		compare(count);
	}
	CHECK(spared > 20);
	finish(0);
}
