// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "member.h"

#define FIRST_RESERVED (CAPIO_BUFFER_COUNT - CAPIO_BUFFER_POOL_RESERVE)

static void add(struct capio_buffer_set *set, uint32_t buffer)
{
	set->words[buffer / 64] |= 1ull << (buffer % 64);
}

static void drop(struct capio_buffer_set *set, uint32_t buffer)
{
	set->words[buffer / 64] &= ~(1ull << (buffer % 64));
}

static bool holds(const struct capio_member *member, uint32_t buffer)
{
	return buffer < CAPIO_BUFFER_COUNT &&
	       capio_set_has(&member->held, buffer);
}

/* However much those with no role send it, a role can still allocate. */
static bool has_room(const struct capio_member *member,
		     const struct capio_member *giver, uint32_t count)
{
	uint32_t quota = CAPIO_BUFFER_QUOTA;

	if (member->has_role && !giver->has_role)
		quota -= CAPIO_BUFFER_QUOTA_RESERVE;
	return member->held_count + count <= quota;
}

/* It may hold the buffers below this one. */
static uint32_t end_for(const struct capio_member *member)
{
	return member->has_role ? CAPIO_BUFFER_COUNT : FIRST_RESERVED;
}

static void give(struct capio_member *member,
		 const struct capio_message *messages, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		add(&member->held, messages[i].buffer);
	member->held_count += count;
	member->changes++;
	capio_port_buffers_map(member, messages, count);
}

/* Striking each off as it is checked catches one that is named twice. */
static int disown(struct capio_member *member,
		  const struct capio_message *messages, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		if (!holds(member, messages[i].buffer)) {
			while (i--)
				add(&member->held, messages[i].buffer);
			return -EPERM;
		}
		drop(&member->held, messages[i].buffer);
	}
	member->held_count -= count;
	member->changes++;
	return 0;
}

static void recall(struct capio_member *member, uint32_t buffer)
{
	if (capio_set_has(&member->lent, buffer)) {
		capio_port_buffer_recall(member, buffer);
		drop(&member->lent, buffer);
	}
}

/* Afterwards neither the member nor its device can reach the buffers. */
static void cut_off(struct capio_member *member,
		    const struct capio_message *messages, uint32_t count)
{
	capio_port_buffers_unmap(member, messages, count);
	for (uint32_t i = 0; i < count; i++)
		recall(member, messages[i].buffer);
}

static void recycle(uint32_t buffer)
{
	if (capio_defends(CAPIO_DEFENCE_SCRUB))
		capio_port_buffer_scrub(buffer);
	capio_port_buffer_give_back(buffer);
}

int capio_member_alloc(struct capio_member *member,
		       struct capio_message *messages, uint32_t count)
{
	if (!has_room(member, member, count))
		return -EDQUOT;
	for (uint32_t i = 0; i < count; i++) {
		int buffer = capio_port_buffer_take(end_for(member));

		if (buffer < 0) {
			while (i--)
				capio_port_buffer_give_back(messages[i].buffer);
			return buffer;
		}
		messages[i] = (struct capio_message){ .buffer = buffer };
	}
	give(member, messages, count);
	return 0;
}

int capio_member_free(struct capio_member *member,
		      const struct capio_message *messages, uint32_t count)
{
	int err = disown(member, messages, count);

	if (err)
		return err;
	cut_off(member, messages, count);
	for (uint32_t i = 0; i < count; i++)
		recycle(messages[i].buffer);
	return 0;
}

static void post(struct capio_member *receiver, uint32_t sender,
		 const struct capio_message *messages, uint32_t count)
{
	bool trusting = !capio_defends(CAPIO_DEFENCE_SENDER);
	struct capio_message *ring = receiver->queue->messages;

	for (uint32_t i = 0; i < count; i++) {
		struct capio_message message = messages[i];

		if (!trusting || !message.sender)
			message.sender = sender;
		ring[receiver->posted++ % CAPIO_BUFFER_QUOTA] = message;
	}
	capio_port_queue_post(receiver);
}

int capio_member_send(struct capio_member *member,
		      struct capio_member *receiver,
		      const struct capio_message *messages, uint32_t count)
{
	int err;

	for (uint32_t i = 0; i < count; i++) {
		if (messages[i].length > CAPIO_BUFFER_SIZE)
			return -EMSGSIZE;
		if (messages[i].buffer >= end_for(receiver) &&
		    holds(member, messages[i].buffer))
			return -EDQUOT;
	}
	if (!has_room(receiver, member, count))
		return -EDQUOT;
	err = disown(member, messages, count);
	if (err)
		return err;
	if (capio_defends(CAPIO_DEFENCE_MOVE))
		cut_off(member, messages, count);
	give(receiver, messages, count);
	post(receiver, member->id, messages, count);
	return 0;
}

int capio_member_lend(struct capio_member *member,
		      const struct capio_message *messages, uint32_t count)
{
	uint64_t fresh = 0; /* which of the messages this call has lent */

	_Static_assert(CAPIO_BUFFER_BATCH <= 64, "a bit for each message");
	for (uint32_t i = 0; i < count; i++)
		if (!holds(member, messages[i].buffer))
			return -EPERM;

	for (uint32_t i = 0; i < count; i++) {
		int err;

		if (capio_set_has(&member->lent, messages[i].buffer))
			continue;
		err = capio_port_buffer_lend(member, messages[i].buffer);
		if (err) {
			while (i--)
				if (fresh >> i & 1)
					recall(member, messages[i].buffer);
			return err;
		}
		add(&member->lent, messages[i].buffer);
		fresh |= 1ull << i;
	}
	return 0;
}

void capio_member_recall(struct capio_member *member)
{
	for (uint32_t buffer = 0; buffer < CAPIO_BUFFER_COUNT; buffer++)
		recall(member, buffer);
}

void capio_member_set_role(struct capio_member *member, bool has_role)
{
	member->has_role = has_role;
	for (uint32_t buffer = end_for(member); buffer < CAPIO_BUFFER_COUNT;
	     buffer++) {
		const struct capio_message message = { .buffer = buffer };

		if (holds(member, buffer))
			capio_member_free(member, &message, 1);
	}
}

void capio_member_end(struct capio_member *member)
{
	capio_member_recall(member);
	for (uint32_t buffer = 0; buffer < CAPIO_BUFFER_COUNT; buffer++)
		if (holds(member, buffer))
			recycle(buffer);
	*member = (struct capio_member){ 0 };
}
