// SPDX-License-Identifier: BSD-2-Clause
/* Futexes, robust lists, and the words that clone() writes. */
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <time.h>

#include "support.h"

static uint32_t words[2];
static _Thread_local char own[8];

static void futexes(void)
{
	struct timespec instant = { 0 };
	int set_to_7 = FUTEX_OP(FUTEX_OP_SET, 7, FUTEX_OP_CMP_EQ, 0);

	for (int private = 0; private <= FUTEX_PRIVATE_FLAG;
	     private += FUTEX_PRIVATE_FLAG) {
		CHECK_NEEDS(words, 4, LOAD,
			    SVC(futex, p, FUTEX_WAKE | private, 1));
		CHECK_NEEDS(words + 1, 4, STORE,
			    SVC(futex, words, FUTEX_WAKE_OP | private, 1, 1, p,
				set_to_7));
		CHECK_NEEDS(
			words + 1, 4, LOAD,
			SVC(futex, words, FUTEX_REQUEUE | private, 1, 1, p));
		CHECK_NEEDS(words, 4, STORE,
			    SVC(futex, p, FUTEX_LOCK_PI | private));
		CHECK_EQUAL(words[0], gettid());
		CHECK_NEEDS(words, 4, STORE,
			    SVC(futex, p, FUTEX_UNLOCK_PI | private));
		CHECK_EQUAL(words[1], 7);
		CHECK_EQUAL(
			SVC(futex, words, FUTEX_WAIT | private, 0, &instant),
			-ETIMEDOUT);
		CHECK_EFAULT(SVC(futex, words, FUTEX_WAIT | private, 0,
				 narrow(&instant, 8)));
		/* Even in the page of the futex. */
		CHECK_EFAULT(SVC(futex, words, FUTEX_WAIT | private, 0,
				 untagged(words)));
	}
}

static void *wait_on_first(void *argument)
{
	CHECK_EQUAL(cheri_length_get(&own[0]), sizeof(own));
	CHECK_EQUAL(SVC(futex, words, FUTEX_WAIT_PRIVATE, 0), 0);
	return argument;
}

/* A word is the same futex, in whichever argument it comes. */
static void requeuing(void)
{
	pthread_t thread;
	void *result;

	CHECK(!pthread_create(&thread, 0, wait_on_first, own));
	while (!SVC(futex, words, FUTEX_REQUEUE_PRIVATE, 0, 1, words + 1))
		sched_yield();
	CHECK_EQUAL(SVC(futex, words + 1, FUTEX_WAKE_PRIVATE, 1), 1);
	CHECK(!pthread_join(thread, &result));
	CHECK_SAME(result, (void *)own);
}

static struct lock {
	struct robust_list entry;
	uint32_t word;
} locks[3];
static struct robust_list_head head;

static void *die_holding(void *second)
{
	void *known;
	size_t size;

	for (int i = 0; i < 3; i++)
		locks[i].word = gettid();
	head = (struct robust_list_head){ { &locks[0].entry },
					  offsetof(struct lock, word) };
	locks[0].entry.next = second;
	locks[1].entry.next = &head.list;
	head.list_op_pending = &locks[2].entry;
	CHECK_EQUAL(SVC(set_robust_list, &head, sizeof(head)), 0);
	CHECK_EQUAL(SVC(get_robust_list, 0, &known, &size), 0);
	CHECK_SAME(known, (void *)&head);
	CHECK_EQUAL(SVC(set_tid_address, words), words[0] = gettid());
	return (void *)SVC(exit, 0);
}

static int releases(void *second)
{
	pthread_t thread;

	words[0] = 1;
	CHECK(!pthread_create(&thread, 0, die_holding, second));
	while (*(volatile uint32_t *)words)
		sched_yield();
	CHECK_EQUAL(locks[0].word, FUTEX_OWNER_DIED);
	return locks[1].word == FUTEX_OWNER_DIED;
}

static void robust_lists(void)
{
	for (int way = 0; way < SPOILED_WAYS; way++)
		if (way != 1)
			CHECK(!releases(spoiled(&locks[1],
						offsetof(struct lock, word) + 4,
						STORE, way)));
	CHECK(releases(&locks[1]));
	CHECK_EQUAL(locks[2].word, FUTEX_OWNER_DIED);
}

static long fork_with(long flags, void *parent_tid, void *child_tid)
{
	long child = SVC(clone, flags | SIGCHLD, 0, parent_tid, 0, child_tid);

	if (!child)
		_exit(child_tid && words[1] != SVC(gettid, 0));
	if (child > 0)
		CHECK_CHILD(child);
	return child;
}

static void thread_ids(void)
{
	long child;

	CHECK_NEEDS(words, 4, STORE,
		    child = fork_with(CLONE_PARENT_SETTID, p, 0));
	CHECK_EQUAL(words[0], child);
	CHECK_NEEDS(words + 1, 4, STORE, fork_with(CLONE_CHILD_SETTID, 0, p));
	CHECK_NEEDS(words + 1, 4, STORE,
		    fork_with(CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID, 0, p));
}

int main(void)
{
	futexes();
	requeuing();
	thread_ids();
	robust_lists();
}
