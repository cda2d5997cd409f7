/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the slicer and user programs agree on about movable buffers. */
#ifndef CAPIO_BUFFER_TYPES_H
#define CAPIO_BUFFER_TYPES_H

#include <capio/types.h>

#define CAPIO_BUFFER_SIZE  4096
#define CAPIO_BUFFER_COUNT 2048 /* in the whole guest */
#define CAPIO_BUFFER_QUOTA 512	/* that one member can hold */
#define CAPIO_BUFFER_BATCH 64	/* in one request */
#define CAPIO_MAX_MEMBERS  4096 /* Linux runs out of processes first */

/*
 * What members with no role leave to those that have one: the last buffers of
 * the pool, and the last places of such a member's quota.
 */
#define CAPIO_BUFFER_POOL_RESERVE  512
#define CAPIO_BUFFER_QUOTA_RESERVE 128

/* Names a buffer, and says what is in it. */
struct capio_message {
	uint16_t buffer; /* its number, which fixes its address */
	uint16_t length; /* at most CAPIO_BUFFER_SIZE; the whole page moves */
	uint32_t sender; /* the kernel fills in the sending member's id */
	uint64_t note;	 /* whatever the sender likes */
};

/*
 * Only the kernel writes a member's queue, and it never reads it. A message
 * stands for a buffer that the member holds, so the quota leaves room for all
 * that are unread, and nobody needs to know how far the member has got.
 */
struct capio_queue {
	struct capio_message messages[CAPIO_BUFFER_QUOTA]; /* a ring */
	uint32_t posted; /* how many there have been; stored with release */
};

struct capio_member_info {
	char name[CAPIO_NAME_SIZE]; /* may be empty */
	uint32_t id;		    /* not zero, and never used again */
	int32_t pid;
	uint32_t uid; /* the effective one when it joined, whose name it has */
};

#endif
