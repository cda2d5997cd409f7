// SPDX-License-Identifier: BSD-2-Clause
/* Trees of grants of plain memory, across the workers. */
#include <capio/grant.h>
#include <string.h>

#include "sharing.h"

#define NODES 48
/* Any bounds are exact below 16 KiB. */
#define MAX_SIZE 12000
#define TRIES	 24

/* A grant or an offer. Its place is used again once it has ended. */
struct node {
	unsigned int holder; /* NOBODY once it has ended */
	bool is_offer;
	struct node *parent;
	uint8_t *bytes; /* what it should read */
	struct capio_grant_info info;
	uint64_t ticket;
};

static struct {
	uint64_t identities[1 + WORKERS]; /* each one's latest */
	bool alive[1 + WORKERS];
	struct node nodes[NODES];
	uint8_t memory[NODES][MAX_SIZE];
} *model;

/* What this worker last got for each node, which may well be stale. */
static struct capio_grant slots[NODES], draft;

static struct capio_grant *slot_of(const struct node *node)
{
	return &slots[node - model->nodes];
}

static bool is_mine(const struct node *node)
{
	return node->holder == worker && !node->is_offer;
}

static bool is_open_offer(const struct node *node)
{
	return node->holder != NOBODY && node->is_offer;
}

/* Mostly one that is @wanted. */
static struct node *choose(bool (*wanted)(const struct node *))
{
	struct node *node = &PICK(model->nodes);

	for (int left = one_in(5) ? 0 : TRIES; left && !wanted(node); left--)
		node = &PICK(model->nodes);
	return node;
}

static void end_tree(struct node *top)
{
	top->holder = NOBODY;
	for (struct node *node = model->nodes; node < model->nodes + NODES;
	     node++)
		if (node->holder != NOBODY && node->parent == top)
			end_tree(node);
}

static struct capio_grant_places places(void)
{
	struct capio_grant_places places;

	memset(&draft, 0, sizeof(draft));
	places.cap = output(&draft.cap);
	places.handle = output(&draft.handle);
	places.info = output(&draft.info);
	return places;
}

/* If the request for @made was @accepted, that becomes @node. */
static void take(bool accepted, struct node *node, struct node made)
{
	insist(morello_tag(&draft.cap) == accepted,
	       "a capability came with a refusal, or none with a grant");
	if (!accepted)
		return;
	insist(!memcmp(&draft.info, &made.info, sizeof(made.info)),
	       "a grant is described wrongly");
	made.holder = worker;
	made.is_offer = false;
	*node = made;
	morello_copy(&slot_of(node)->cap, &draft.cap);
	morello_copy(&slot_of(node)->handle, &draft.handle);
}

static void create(struct node *node)
{
	uint32_t size = 1 + below(one_in(2) ? 64 : MAX_SIZE);
	struct capio_create_request request = { .grant = places() };
	struct node root = {
		.bytes = model->memory[node - model->nodes],
		.info = { .size = size, .access = CAPIO_ACCESS_RW },
	};

	memset(root.bytes, 0, size);
	request.size = spoil() ? -below(2) : size;
	request.reserved = reserved();
	take(ask("create", CAPIO_IOC_GRANT_CREATE, &request, true), node, root);
}

static void derive(struct node *node)
{
	struct node *parent = choose(is_mine), child = { .parent = parent };
	struct capio_derive_request request = { .grant = places() };
	uint64_t room = parent->info.size ?: 1;
	bool allowed;

	request.parent = input(&slot_of(parent)->handle);
	request.offset = below(room);
	request.size = 1 + below(room - request.offset + one_in(4));
	request.access = one_in(4) ? CAPIO_ACCESS_RO : CAPIO_ACCESS_RW;
	request.reserved = reserved();
	if (one_in(10))
		*(one_in(2) ? &request.offset : &request.size) =
			awkward_number();
	allowed = is_mine(parent) && request.size &&
		  (uint64_t)request.offset + request.size <= room &&
		  request.access <= parent->info.access;

	child.bytes = allowed ? parent->bytes + request.offset : NULL;
	child.info.size = request.size;
	child.info.access = request.access;
	take(ask("derive", CAPIO_IOC_GRANT_DERIVE, &request, allowed), node,
	     child);
}

static void transfer(struct node *node)
{
	struct node *parent = choose(is_mine), offer = *parent;
	struct capio_transfer_request request;

	offer.holder = 1 + below(WORKERS);
	offer.is_offer = true;
	offer.parent = parent;
	offer.info.sender = model->identities[worker];
	request.handle = input(&slot_of(parent)->handle);
	request.receiver = model->identities[offer.holder];
	request.ticket = output(&offer.ticket);
	if (ask("transfer", CAPIO_IOC_GRANT_TRANSFER, &request,
		is_mine(parent) && model->alive[offer.holder]))
		*node = offer;
}

static void accept_offer(void)
{
	struct node *node = choose(is_open_offer);
	struct capio_accept_request request = { places(), node->ticket };

	take(ask("accept", CAPIO_IOC_GRANT_ACCEPT, &request,
		 node->is_offer && node->holder == worker),
	     node, *node);
}

static void withdraw(void)
{
	struct node *node = choose(is_open_offer);

	if (ask("withdraw", CAPIO_IOC_GRANT_WITHDRAW, &node->ticket,
		is_open_offer(node) &&
			node->info.sender == model->identities[worker]))
		end_tree(node);
}

static void check_or_revoke(bool revoke)
{
	struct node *node = choose(is_mine);
	uint64_t slot =
		input(spoil() ? &slot_of(node)->cap : &slot_of(node)->handle);

	if (!revoke)
		ask("check", CAPIO_IOC_GRANT_CHECK, &slot, is_mine(node));
	else if (ask("revoke", CAPIO_IOC_GRANT_REVOKE, &slot, is_mine(node)))
		end_tree(node);
}

static void use(void)
{
	struct node *node = choose(is_mine);
	uint64_t size = node->info.size;
	const uint64_t offsets[] = { -1, 0, size - 1, size, below(size ?: 1) };
	uint64_t offset = PICK(offsets);

	touch("grant", &slot_of(node)->cap, offset,
	      is_mine(node) && offset < size ? &node->bytes[offset] : NULL,
	      node->info.access == CAPIO_ACCESS_RW);
}

static void grow(void)
{
	struct node *node = &PICK(model->nodes);

	if (node->holder != NOBODY)
		check_or_revoke(one_in(4));
	else if (one_in(5))
		create(node);
	else if (one_in(2))
		derive(node);
	else
		transfer(node);
}

static void step(void)
{
	uint64_t percent = below(100);

	if (percent < 45)
		grow();
	else if (percent < 60)
		accept_offer();
	else if (percent < 63)
		withdraw();
	else
		use();
}

static void init(void)
{
	model = shared_memory(sizeof(*model));
}

static void enter(void)
{
	/* Not near zero, where a fault would pass for the mark of a turn. */
	for (size_t i = 0; i < NODES; i++)
		morello_set_address(&slots[i].cap, &slots[i].cap, 1 << 20);
	if (capio_grant_identity(&model->identities[worker]))
		insist(false, capio_error());
	model->alive[worker] = true;
}

static void bury(void)
{
	model->alive[worker] = false;
	for (size_t i = 0; i < NODES; i++)
		if (model->nodes[i].holder == worker)
			end_tree(&model->nodes[i]);
}

const struct way grants_way = { init, enter, NULL, step, bury };
