// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Who holds which subgrant, who pays for it, and how it ends. Nothing is kept
 * of one that has ended: serials are never used twice, so a true handle that
 * names nothing was revoked.
 */
#include "delegation.h"

static const struct capio_region_spec memory_spec = {
	.name = "memory",
	.kind = CAPIO_REGION_DMA,
};

struct capio_holder *capio_holder_find(const struct capio_ledger *ledger,
				       const struct capio_process *process)
{
	capio_for_each_linked(holder, ledger->holders, capio_holder, in_ledger)
		if (holder->process == process)
			return holder;
	return NULL;
}

struct capio_holder *capio_holder_add(struct capio_ledger *ledger,
				      struct capio_process *process)
{
	struct capio_holder *holder = capio_port_alloc(sizeof(*holder));

	if (!holder)
		return NULL;
	holder->ledger = ledger;
	holder->process = process;
	holder->identity = ++ledger->slicer->last_serial;
	capio_link_add(&ledger->holders, &holder->in_ledger);
	return holder;
}

void capio_holder_end(struct capio_holder *holder)
{
	while (holder->grants)
		capio_subgrant_revoke(capio_linked(holder->grants,
						   capio_subgrant, in_holder));
	capio_link_remove(&holder->in_ledger);
	capio_port_free(holder);
}

struct capio_subgrant *capio_subgrant_find(const struct capio_ledger *ledger,
					   uint64_t serial)
{
	struct capio_link *bucket =
		ledger->by_serial[serial % CAPIO_LEDGER_BUCKETS];

	capio_for_each_linked(grant, bucket, capio_subgrant, in_bucket)
		if (grant->serial == serial)
			return grant;
	return NULL;
}

static bool fits(const struct capio_usage *usage, uint32_t memory,
		 uint32_t max_grants, uint32_t max_memory)
{
	return usage->grants < max_grants &&
	       (!memory || usage->memory + memory <= max_memory);
}

/*
 * Whether @payer may have one more grant, and @memory with it. If only the
 * reserve has room, @sponsor is the role that entitles it to that.
 */
static bool may_afford(const struct capio_holder *payer, uint32_t memory,
		       struct capio_owner **sponsor)
{
	const struct capio_ledger *ledger = payer->ledger;

	*sponsor = NULL;
	if (!fits(&payer->usage, memory, CAPIO_MAX_GRANTS, CAPIO_MAX_MEMORY))
		return false;
	if (fits(&ledger->usage, memory, CAPIO_MAX_ALL_GRANTS,
		 CAPIO_MAX_ALL_MEMORY))
		return true;
	*sponsor = capio_first_owner(ledger->slicer, payer->process);
	return *sponsor && fits(&ledger->usage, memory,
				CAPIO_MAX_ALL_GRANTS + CAPIO_MAX_GRANTS,
				CAPIO_MAX_ALL_MEMORY + CAPIO_MAX_MEMORY);
}

static int enter(const struct capio_subgrant *draft, struct capio_holder *payer,
		 struct capio_owner *sponsor, struct capio_link **siblings,
		 struct capio_subgrant **added)
{
	struct capio_ledger *ledger = payer->ledger;
	struct capio_subgrant *grant;

	grant = capio_port_alloc(sizeof(*grant));
	if (!grant)
		return -ENOMEM;

	*grant = *draft;
	grant->serial = ++ledger->slicer->last_serial;
	grant->made_from = grant->parent ? grant->parent->serial : 0;
	grant->payer = payer;
	payer->usage.grants++;
	ledger->usage.grants++;
	if (siblings)
		capio_link_add(siblings, &grant->in_parent);
	if (sponsor)
		capio_link_add(&sponsor->from_reserve, &grant->in_sponsor);
	capio_link_add(&grant->holder->grants, &grant->in_holder);
	capio_link_add(&ledger->by_serial[grant->serial % CAPIO_LEDGER_BUCKETS],
		       &grant->in_bucket);
	*added = grant;
	return 0;
}

int capio_subgrant_add(const struct capio_subgrant *draft,
		       struct capio_holder *payer, struct capio_link **siblings,
		       struct capio_subgrant **added)
{
	struct capio_owner *sponsor;

	if (!may_afford(payer, 0, &sponsor))
		return -EDQUOT;
	return enter(draft, payer, sponsor, siblings, added);
}

void capio_subgrant_hand_to(struct capio_subgrant *grant,
			    struct capio_holder *holder)
{
	grant->payer->usage.grants--;
	holder->usage.grants++;
	grant->payer = grant->holder = holder;
	capio_link_remove(&grant->in_holder);
	capio_link_add(&holder->grants, &grant->in_holder);
}

static uint32_t whole_pages(uint32_t size)
{
	return (size + CAPIO_PAGE_SIZE - 1) / CAPIO_PAGE_SIZE * CAPIO_PAGE_SIZE;
}

int capio_subgrant_add_memory(struct capio_holder *holder, uint32_t size,
			      struct capio_subgrant **added)
{
	struct capio_subgrant draft = {
		.scope = { 0, size, CAPIO_ACCESS_RW },
		.holder = holder,
	};
	uint32_t cost = whole_pages(size);
	struct capio_region *region;
	struct capio_owner *sponsor;
	int err;

	if (!may_afford(holder, cost, &sponsor))
		return -EDQUOT;
	region = capio_port_alloc(sizeof(*region));
	if (!region)
		return -ENOMEM;
	*region = (struct capio_region){ .spec = &memory_spec, .size = size };

	err = capio_port_memory_alloc(region);
	if (err)
		goto free_region;
	draft.origin.region = region;
	err = enter(&draft, holder, sponsor, NULL, added);
	if (err)
		goto free_memory;
	(*added)->origin.root = *added;
	holder->usage.memory += cost;
	holder->ledger->usage.memory += cost;
	return 0;

free_memory:
	capio_port_memory_free(region);
free_region:
	capio_port_free(region);
	return err;
}

static void end_leaf(struct capio_subgrant *grant)
{
	struct capio_region *region = grant->origin.region;
	struct capio_holder *payer = grant->payer;

	if (grant->window)
		capio_port_window_close(grant->window);
	if (grant->origin.root == grant) {
		payer->usage.memory -= whole_pages(region->size);
		payer->ledger->usage.memory -= whole_pages(region->size);
		capio_port_memory_free(region);
		capio_port_free(region);
	}
	payer->usage.grants--;
	payer->ledger->usage.grants--;
	capio_link_remove(&grant->in_parent);
	capio_link_remove(&grant->in_holder);
	capio_link_remove(&grant->in_bucket);
	capio_link_remove(&grant->in_sponsor);
	capio_port_free(grant);
}

static struct capio_subgrant *first_of(struct capio_link *siblings)
{
	return capio_linked(siblings, capio_subgrant, in_parent);
}

/* Takes each edge once down and once up, and needs no stack for it. */
static void end_tree(struct capio_subgrant *top)
{
	struct capio_subgrant *grant = top;

	while (grant) {
		struct capio_subgrant *leaf = grant;

		while (leaf->children)
			leaf = first_of(leaf->children);
		grant = leaf == top ? NULL : leaf->parent;
		end_leaf(leaf);
	}
}

/* Without descent, a grant lasts for as long as there is memory behind it. */
static void orphan(struct capio_subgrant *grant)
{
	struct capio_origin *origin = &grant->origin;

	capio_link_remove(&grant->in_parent);
	grant->parent = origin->root;
	capio_link_add(origin->root ? &origin->root->children :
				      &origin->device->orphans,
		       &grant->in_parent);
}

static void end_children(struct capio_link **children)
{
	struct capio_subgrant *child;

	while ((child = first_of(*children))) {
		if (capio_defends(CAPIO_DEFENCE_DESCENT) || !child->window)
			end_tree(child);
		else
			orphan(child);
	}
}

void capio_subgrant_revoke(struct capio_subgrant *grant)
{
	if (grant->origin.root != grant)
		end_children(&grant->children);
	end_tree(grant);
}

void capio_revoke_derived(struct capio_grant *grant)
{
	end_children(&grant->derived);
}

void capio_revoke_from_reserve(struct capio_owner *owner)
{
	while (owner->from_reserve)
		capio_subgrant_revoke(capio_linked(owner->from_reserve,
						   capio_subgrant, in_sponsor));
}

void capio_revoke_orphans(struct capio_device *device)
{
	while (device->orphans)
		end_tree(first_of(device->orphans));
}
