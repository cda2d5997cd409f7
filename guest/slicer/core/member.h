/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Movable buffers: who holds which, and in what order a buffer leaves one
 * member and reaches the next. All that is known of a buffer is in its holder's
 * record, so the binding locks only the members that a call names. The errors
 * are those of <capio/buffer-ioctl.h>, and a call that fails changes nothing.
 */
#ifndef CAPIO_CORE_MEMBER_H
#define CAPIO_CORE_MEMBER_H

#include <capio/buffer-types.h>

#include "defences.h"

struct capio_buffer_set {
	uint64_t words[CAPIO_BUFFER_COUNT / 64];
};

/* The binding embeds this, zeroed but for @id and @queue. */
struct capio_member {
	uint32_t id;
	bool has_role; /* its process does; see capio_member_set_role() */
	uint32_t held_count;
	uint32_t posted;
	uint32_t changes; /* counts the calls that changed @held */
	struct capio_queue *queue;
	struct capio_buffer_set held;
	struct capio_buffer_set lent; /* its device can reach these */
};

static inline bool capio_set_has(const struct capio_buffer_set *set,
				 uint32_t buffer)
{
	return set->words[buffer / 64] >> (buffer % 64) & 1;
}

/* @count is at most CAPIO_BUFFER_BATCH. */
int capio_member_alloc(struct capio_member *member,
		       struct capio_message *messages, uint32_t count);
int capio_member_free(struct capio_member *member,
		      const struct capio_message *messages, uint32_t count);
int capio_member_send(struct capio_member *member,
		      struct capio_member *receiver,
		      const struct capio_message *messages, uint32_t count);
/* A loan ends when the buffer is sent or freed. To lend twice is no error. */
int capio_member_lend(struct capio_member *member,
		      const struct capio_message *messages, uint32_t count);
/* Ends every loan. */
void capio_member_recall(struct capio_member *member);
/* Only a role may hold the pool's reserve, so that is freed with the last. */
void capio_member_set_role(struct capio_member *member, bool has_role);
/* Frees all that it holds. The binding has unmapped that already. */
void capio_member_end(struct capio_member *member);

/* What the binding supplies. Several CPUs may use the pool at once. */

/* Returns the lowest free buffer below @end, or -ENOMEM. It is zeroed. */
int capio_port_buffer_take(uint32_t end);
void capio_port_buffer_scrub(uint32_t buffer);
void capio_port_buffer_give_back(uint32_t buffer);

/* For data only: no tag may be stored there, and nothing may pin the page. */
void capio_port_buffers_map(struct capio_member *member,
			    const struct capio_message *messages,
			    uint32_t count);
/* Once this returns, no access by @member completes, on any CPU. */
void capio_port_buffers_unmap(struct capio_member *member,
			      const struct capio_message *messages,
			      uint32_t count);

int capio_port_buffer_lend(struct capio_member *member, uint32_t buffer);
/* Once this returns, no access by the device completes. */
void capio_port_buffer_recall(struct capio_member *member, uint32_t buffer);

/* Stores the count after all that came before, and wakes the member. */
void capio_port_queue_post(struct capio_member *member);

#endif
