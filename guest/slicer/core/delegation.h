/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Grants that processes make. They form trees, each below a role's grant of a
 * region or below a piece of plain memory. A subgrant has a window of its own,
 * so revoking it is an unmap, and it never outlives its parent. Errors are as
 * <capio/grant-ioctl.h> lists them.
 */
#ifndef CAPIO_CORE_DELEGATION_H
#define CAPIO_CORE_DELEGATION_H

#include "link.h"
#include "slicer.h"

#define CAPIO_LEDGER_BUCKETS 4096

/* What is counted against a limit. */
struct capio_usage {
	uint32_t grants;
	uint32_t memory; /* bytes, in whole pages */
};

/* All subgrants and their holders. Starts zeroed, but for @slicer. */
struct capio_ledger {
	struct capio_slicer *slicer;
	struct capio_link *holders;
	struct capio_usage usage;
	struct capio_link *by_serial[CAPIO_LEDGER_BUCKETS];
};

/* A process that takes part. The record lasts as long as the process. */
struct capio_holder {
	struct capio_ledger *ledger;
	struct capio_process *process;
	uint64_t identity;	   /* a serial, so never another's */
	struct capio_link *grants; /* with the offers made to it */
	struct capio_usage usage;
	struct capio_link in_ledger;
};

/* Some bytes, and what may be done to them. */
struct capio_scope {
	uint32_t offset;
	uint32_t size;
	enum capio_access access;
};

/* What a tree is cut from: a role's part of a region, or plain memory. */
struct capio_origin {
	struct capio_region *region;
	struct capio_device *device; /* NULL for memory */
	uint32_t role;
	struct capio_subgrant *root; /* of memory, which ends with it */
};

struct capio_subgrant {
	uint64_t serial; /* what its handle carries, and its ticket */
	struct capio_origin origin;
	struct capio_scope scope; /* within the region */

	struct capio_holder *holder;
	struct capio_holder *payer;  /* of an offer, its sender */
	uint64_t sender;	     /* an identity, if it was transferred */
	struct capio_window *window; /* NULL while it is only an offer */
	uint64_t address;	     /* of its first byte */

	struct capio_subgrant *parent; /* NULL at the top of a tree */
	uint64_t made_from;	       /* its first parent's serial, or 0 */
	struct capio_link *children;
	struct capio_link in_parent, in_holder, in_bucket;
	/* If it was made from the reserve for roles, it ends with that role. */
	struct capio_link in_sponsor;
};

/* ledger.c: who holds what, and how it ends */

struct capio_holder *capio_holder_find(const struct capio_ledger *ledger,
				       const struct capio_process *process);
/* For a process that has no record yet. Returns NULL for want of memory. */
struct capio_holder *capio_holder_add(struct capio_ledger *ledger,
				      struct capio_process *process);
/* Revokes all that it holds or is offered, and frees it. */
void capio_holder_end(struct capio_holder *holder);

struct capio_subgrant *capio_subgrant_find(const struct capio_ledger *ledger,
					   uint64_t serial);
/*
 * Enters a copy of @draft, with no window yet, at @payer's expense. It joins
 * @siblings, unless that is NULL.
 */
int capio_subgrant_add(const struct capio_subgrant *draft,
		       struct capio_holder *payer, struct capio_link **siblings,
		       struct capio_subgrant **added);
/* Enters the root of @size bytes of new memory, with no window yet. */
int capio_subgrant_add_memory(struct capio_holder *holder, uint32_t size,
			      struct capio_subgrant **added);
/* Makes @holder its holder and its payer. */
void capio_subgrant_hand_to(struct capio_subgrant *grant,
			    struct capio_holder *holder);
/* Frees it and all below it, in time proportional to their number. */
void capio_subgrant_revoke(struct capio_subgrant *grant);

/* delegation.c: what a process can ask for */

/* Gives the caller a new grant. If that fails, the request is undone. */
struct capio_grant_sink {
	int (*deliver)(const struct capio_grant_sink *sink,
		       const struct capio_subgrant *grant,
		       const capio_cap_t *cap, const capio_cap_t *handle);
};

int capio_create(struct capio_holder *caller, uint32_t size,
		 const struct capio_grant_sink *sink);
/* @parent is a subgrant's handle, or one from capio_map(). */
int capio_derive(struct capio_holder *caller, const capio_cap_t *parent,
		 struct capio_scope scope, const struct capio_grant_sink *sink);
int capio_transfer(struct capio_holder *caller, const capio_cap_t *handle,
		   uint64_t receiver, uint64_t *ticket);
int capio_withdraw(struct capio_holder *caller, uint64_t ticket);
int capio_accept(struct capio_holder *caller, uint64_t ticket,
		 const struct capio_grant_sink *sink);
/* Finds the subgrant that @handle names, if it is live and @caller's. */
int capio_resolve(const struct capio_holder *caller, const capio_cap_t *handle,
		  struct capio_subgrant **grant);

#endif
