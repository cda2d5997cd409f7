// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a process may do with grants: create, derive, transfer and accept. */
#include "delegation.h"

static bool may_use(const struct capio_holder *caller,
		    const struct capio_process *holder)
{
	return caller->process == holder ||
	       !capio_defends(CAPIO_DEFENCE_HOLDER);
}

/* The owner of the role's grant that has @serial, or NULL. */
static struct capio_owner *find_mapper(const struct capio_slicer *slicer,
				       uint64_t serial, uint32_t *region)
{
	capio_for_each_device(device, slicer) {
		for (uint32_t role = 0; role < CAPIO_MAX_ROLES; role++) {
			struct capio_owner *owner = device->owners[role];

			for (*region = 0; owner && *region < CAPIO_MAX_REGIONS;
			     ++*region)
				if (owner->grants[*region].window &&
				    owner->grants[*region].serial == serial)
					return owner;
		}
	}
	return NULL;
}

int capio_resolve(const struct capio_holder *caller, const capio_cap_t *handle,
		  struct capio_subgrant **grant)
{
	uint64_t serial;
	uint32_t region;

	if (!capio_unseal(handle, CAPIO_SEAL_HANDLE, &serial))
		return -EPERM;
	*grant = capio_subgrant_find(caller->ledger, serial);
	if (!*grant)
		return find_mapper(caller->ledger->slicer, serial, &region) ?
			       -EOPNOTSUPP :
			       -EKEYREVOKED;
	if (!(*grant)->window || !may_use(caller, (*grant)->holder->process))
		return -EPERM;
	return 0;
}

/* Maps the pages that it touches, and no others, into the calling process. */
static int open_window(struct capio_subgrant *grant,
		       const struct capio_grant_sink *sink)
{
	const struct capio_device *device = grant->origin.device;
	const struct capio_scope *scope = &grant->scope;
	uint32_t within = scope->offset % CAPIO_PAGE_SIZE;
	const struct capio_region pages = {
		.spec = grant->origin.region->spec,
		.size = within + scope->size,
		.physical =
			grant->origin.region->physical + scope->offset - within,
	};
	enum capio_mapping mapping =
		device ? device->manifest->mapping : CAPIO_MAPPING_SLICES;
	bool writable = scope->access == CAPIO_ACCESS_RW ||
			mapping == CAPIO_MAPPING_PAGES;
	struct capio_window *window;
	capio_cap_t cap, handle;
	uint64_t address;
	int err;

	err = capio_port_window_open(&pages, mapping, writable, &window,
				     &address);
	if (err)
		return err;
	capio_port_seal(&handle, CAPIO_SEAL_HANDLE, grant->serial);
	err = capio_port_slice(&cap, window, within, scope->size,
			       scope->access);
	if (!err)
		err = sink->deliver(sink, grant, &cap, &handle);
	if (err) {
		capio_port_window_close(window);
		return err;
	}
	grant->window = window;
	grant->address = address + within;
	return 0;
}

static int open_or_undo(struct capio_subgrant *grant,
			const struct capio_grant_sink *sink)
{
	int err = open_window(grant, sink);

	if (err)
		capio_subgrant_revoke(grant);
	return err;
}

int capio_create(struct capio_holder *caller, uint32_t size,
		 const struct capio_grant_sink *sink)
{
	struct capio_subgrant *root;
	int err;

	if (!size)
		return -EINVAL;
	if (size > CAPIO_MAX_MEMORY_PIECE)
		return -EFBIG;
	if (size % capio_bounds_alignment(size))
		return -EDOM;
	err = capio_subgrant_add_memory(caller, size, &root);
	return err ? err : open_or_undo(root, sink);
}

/* The manifest decides, and not the window, which has denied bytes too. */
static bool role_allows(const struct capio_owner *owner, uint32_t region,
			const struct capio_scope *scope)
{
	capio_for_each_slice(slice, owner->device->manifest) {
		const struct capio_slice_info *info = &slice->info;
		uint32_t index = 0;

		if (info->region != region || !capio_is_granted(owner, slice) ||
		    scope->offset < info->offset)
			continue;
		if (info->count > 1)
			index = (scope->offset - info->offset) / info->stride;
		if (index < info->count && scope->access <= info->access &&
		    capio_covers(info->offset + index * info->stride,
				 info->size, scope->offset, scope->size))
			return true;
	}
	return false;
}

static int draft_from_role(struct capio_subgrant *draft,
			   const capio_cap_t *handle,
			   struct capio_link ***siblings)
{
	const struct capio_holder *caller = draft->holder;
	struct capio_owner *owner = NULL;
	uint64_t serial;
	uint32_t region;

	if (capio_unseal(handle, CAPIO_SEAL_HANDLE, &serial))
		owner = find_mapper(caller->ledger->slicer, serial, &region);
	if (!owner || !may_use(caller, owner->process))
		return -EPERM;
	if (capio_defends(CAPIO_DEFENCE_NARROWING) &&
	    !role_allows(owner, region, &draft->scope))
		return -EACCES;
	draft->origin = (struct capio_origin){
		.region = &owner->device->regions[region],
		.device = owner->device,
		.role = owner->role,
	};
	*siblings = &owner->grants[region].derived;
	return 0;
}

static int draft_from_parent(struct capio_subgrant *draft,
			     struct capio_link ***siblings)
{
	struct capio_subgrant *parent = draft->parent;
	struct capio_scope *scope = &draft->scope;

	if (capio_defends(CAPIO_DEFENCE_NARROWING)) {
		if (!capio_covers(0, parent->scope.size, scope->offset,
				  scope->size))
			return -ERANGE;
		if (scope->access > parent->scope.access)
			return -EACCES;
	}
	scope->offset += parent->scope.offset;
	draft->origin = parent->origin;
	*siblings = &parent->children;
	return 0;
}

/* The rules of a manifest's slices. */
static int check_shape(const struct capio_region *region,
		       const struct capio_scope *scope)
{
	uint32_t shape = scope->offset | scope->size;

	if (!capio_covers(0, region->size, scope->offset, scope->size))
		return -ERANGE;
	if (shape % capio_bounds_alignment(scope->size) ||
	    (region->spec->kind == CAPIO_REGION_MMIO &&
	     shape % CAPIO_MMIO_WORD))
		return -EDOM;
	return 0;
}

int capio_derive(struct capio_holder *caller, const capio_cap_t *parent,
		 struct capio_scope scope, const struct capio_grant_sink *sink)
{
	struct capio_subgrant draft = { .scope = scope, .holder = caller };
	struct capio_link **siblings = NULL;
	struct capio_subgrant *grant;
	int err;

	if (!scope.size || (scope.access != CAPIO_ACCESS_RO &&
			    scope.access != CAPIO_ACCESS_RW))
		return -EINVAL;
	err = capio_resolve(caller, parent, &draft.parent);
	if (err == -EOPNOTSUPP)
		err = draft_from_role(&draft, parent, &siblings);
	else if (!err)
		err = draft_from_parent(&draft, &siblings);
	if (!err)
		err = check_shape(draft.origin.region, &draft.scope);
	if (!err)
		err = capio_subgrant_add(&draft, caller, siblings, &grant);
	return err ? err : open_or_undo(grant, sink);
}

static struct capio_holder *find_receiver(const struct capio_ledger *ledger,
					  uint64_t identity)
{
	capio_for_each_linked(holder, ledger->holders, capio_holder, in_ledger)
		if (holder->identity == identity)
			return holder;
	return NULL;
}

int capio_transfer(struct capio_holder *caller, const capio_cap_t *handle,
		   uint64_t receiver, uint64_t *ticket)
{
	struct capio_subgrant draft = { .sender = caller->identity };
	struct capio_subgrant *parent, *offer;
	int err;

	err = capio_resolve(caller, handle, &parent);
	if (err)
		return err;
	draft.holder = find_receiver(caller->ledger, receiver);
	if (!draft.holder)
		return -ESRCH;
	draft.parent = parent;
	draft.origin = parent->origin;
	draft.scope = parent->scope;
	/* An offer ends with its parent, so never after the one who pays. */
	err = capio_subgrant_add(&draft, parent->holder, &parent->children,
				 &offer);
	if (!err)
		*ticket = offer->serial;
	return err;
}

static int find_transferred(const struct capio_ledger *ledger, uint64_t ticket,
			    struct capio_subgrant **grant)
{
	if (!ticket || ticket > ledger->slicer->last_serial)
		return -EINVAL;
	*grant = capio_subgrant_find(ledger, ticket);
	if (!*grant)
		return -EKEYREVOKED;
	return (*grant)->sender ? 0 : -EINVAL;
}

int capio_withdraw(struct capio_holder *caller, uint64_t ticket)
{
	struct capio_subgrant *offer;
	int err = find_transferred(caller->ledger, ticket, &offer);

	if (err)
		return err;
	if (offer->sender != caller->identity)
		return -EPERM;
	if (offer->window)
		return -EALREADY;
	capio_subgrant_revoke(offer);
	return 0;
}

int capio_accept(struct capio_holder *caller, uint64_t ticket,
		 const struct capio_grant_sink *sink)
{
	struct capio_subgrant *offer;
	int err = find_transferred(caller->ledger, ticket, &offer);

	if (err)
		return err;
	if (!may_use(caller, offer->holder->process))
		return -EPERM;
	if (offer->window)
		return -EALREADY;
	if (offer->payer != caller && caller->usage.grants >= CAPIO_MAX_GRANTS)
		return -EDQUOT;
	err = open_window(offer, sink);
	if (!err)
		capio_subgrant_hand_to(offer, caller);
	return err;
}
