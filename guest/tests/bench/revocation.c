// SPDX-License-Identifier: BSD-2-Clause
/*
 * Revokes trees of grants that another process holds, each with a window. Only
 * the revoking calls are timed. The result is how many grants the holder then
 * finds revoked.
 */
#include <capio/grant.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../apps/common/must.h"
#include "../../apps/common/partner.h"
#include "bench.h"

#define SMALL_TREE 100

struct plan {
	size_t trees;
	size_t grants; /* in each */
	size_t bystanders;
	bool chain;
};

static void grow(struct capio_grant *tree, size_t size, bool chain)
{
	must(!capio_grant_accept(&tree[0], hear()));
	for (size_t i = 1; i < size; i++)
		must(!capio_grant_derive(&tree[i], &tree[chain ? i - 1 : 0], 0,
					 1, CAPIO_ACCESS_RO));
	say(0);
}

static size_t count_revoked(const struct capio_grant *tree, size_t size)
{
	size_t count = 0;

	for (size_t i = 0; i < size; i++)
		count += capio_grant_check(&tree[i]) && errno == EKEYREVOKED;
	return count;
}

static void hold(const struct plan *plan)
{
	struct capio_grant *tree = capio_alloc_slots(
		(plan->grants + plan->bystanders) * sizeof(*tree));
	uint64_t identity, revoked = 0;

	if (!tree)
		err(EXIT_FAILURE, "cannot hold so many grants");
	must(!capio_grant_identity(&identity));
	say(identity);
	if (plan->bystanders)
		grow(tree + plan->grants, plan->bystanders, false);
	for (size_t i = 0; i < plan->trees; i++) {
		grow(tree, plan->grants, plan->chain);
		hear();
		revoked += count_revoked(tree, plan->grants);
	}
	say(revoked + count_revoked(tree + plan->grants, plan->bystanders));
}

static void lend(struct capio_grant *loan, const struct capio_grant *memory,
		 uint64_t holder)
{
	uint64_t ticket;

	must(!capio_grant_derive(loan, memory, 0, 1, CAPIO_ACCESS_RO) &&
	     !capio_grant_transfer(loan, holder, &ticket));
	say(ticket);
	hear();
}

static uint64_t revoke_trees(struct plan plan)
{
	static struct capio_grant memory, loan;
	uint64_t holder, revoked;
	pid_t child = split();

	if (!child) {
		hold(&plan);
		_exit(EXIT_SUCCESS);
	}

	holder = hear();
	must(!capio_grant_create(&memory, 1));
	if (plan.bystanders)
		lend(&loan, &memory, holder);
	for (size_t i = 0; i < plan.trees; i++) {
		lend(&loan, &memory, holder);
		bench_start();
		must(!capio_grant_revoke(&loan));
		bench_stop();
		say(0);
	}
	revoked = hear();
	waitpid(child, NULL, 0);
	return revoked;
}

uint64_t bench_revoke_small(size_t count)
{
	return revoke_trees(
		(struct plan){ count / SMALL_TREE, SMALL_TREE, 0, false });
}

uint64_t bench_revoke_crowded(size_t count)
{
	return revoke_trees(
		(struct plan){ count / SMALL_TREE, SMALL_TREE, count, false });
}

uint64_t bench_revoke_wide(size_t count)
{
	return revoke_trees((struct plan){ 1, count, 0, false });
}

uint64_t bench_revoke_deep(size_t count)
{
	return revoke_trees((struct plan){ 1, count, 0, true });
}
