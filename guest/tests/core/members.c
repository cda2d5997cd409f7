// SPDX-License-Identifier: BSD-2-Clause
/* Movable buffers, under random requests. The fake pool checks their order. */
#include "../check.h"
#include "fake-pool.h"

#include <stdlib.h>

#define MEMBERS	   5 /* more than the pool can fill */
#define STEPS	   3000
#define UNRESERVED (CAPIO_BUFFER_COUNT - CAPIO_BUFFER_POOL_RESERVE)

static struct capio_member members[MEMBERS];
static struct capio_queue queues[MEMBERS];
static uint32_t last_id;

static uint32_t below(uint32_t limit)
{
	return (uint32_t)lrand48() % limit;
}

/* Its count of messages is about to wrap round. */
static void join(struct capio_member *member)
{
	member->id = ++last_id;
	member->queue = &queues[member - members];
	member->posted = member->queue->posted = UINT32_MAX - below(200);
}

static void end(struct capio_member *member)
{
	for (uint32_t i = 0; i < CAPIO_BUFFER_COUNT; i++)
		if (fake_pool.buffers[i].mapped_in == member)
			fake_pool.buffers[i].mapped_in = NULL;
	capio_member_end(member);
}

/* Mostly its own buffers; now and then another's, none's, or one twice. */
static uint32_t pick(const struct capio_member *member,
		     struct capio_message *messages)
{
	uint32_t wanted = 1 + below(CAPIO_BUFFER_BATCH), count = 0;

	for (uint32_t i = below(CAPIO_BUFFER_COUNT);
	     i < CAPIO_BUFFER_COUNT && count < wanted; i++)
		if (fake_pool.buffers[i].mapped_in == member)
			messages[count++] = (struct capio_message){
				i, below(CAPIO_BUFFER_SIZE + 8), below(9), i
			};
	if (count && !below(4))
		messages[below(count)].buffer =
			below(2) ? messages[0].buffer :
				   below(2 * CAPIO_BUFFER_COUNT);
	return count;
}

static int send(struct capio_member *member, struct capio_member *receiver,
		const struct capio_message *messages, uint32_t count)
{
	uint32_t first = receiver->queue->posted;
	int err = capio_member_send(member, receiver, messages, count);

	CHECK_EQUAL(receiver->queue->posted - first, err ? 0 : count);
	for (uint32_t i = 0; !err && i < count; i++) {
		struct capio_message due = messages[i];

		due.sender = member->id;
		CHECK(!memcmp(&due,
			      &receiver->queue->messages[(first + i) %
							 CAPIO_BUFFER_QUOTA],
			      sizeof(due)));
	}
	return err;
}

static int step(void)
{
	struct capio_message messages[CAPIO_BUFFER_BATCH];
	uint32_t index = below(MEMBERS), percent = below(100);
	struct capio_member *member = &members[index];
	uint32_t count = pick(member, messages);

	fake_pool.failing_call = below(8) ? 0 : 1 + below(16);
	if (percent < 40)
		return capio_member_alloc(member, messages,
					  1 + below(CAPIO_BUFFER_BATCH));
	if (percent < 55)
		return capio_member_free(member, messages, count);
	if (percent < 70)
		return capio_member_lend(member, messages, count);
	if (percent < 72) {
		capio_member_set_role(member, below(4));
		return 0;
	}
	if (percent < 99)
		return send(
			member,
			&members[(index + 1 + below(MEMBERS - 1)) % MEMBERS],
			messages, count);
	end(member);
	join(member);
	return 0;
}

static void check_records(void)
{
	uint32_t held = 0;

	for (uint32_t i = 0; i < CAPIO_BUFFER_COUNT; i++) {
		const struct fake_buffer *buffer = &fake_pool.buffers[i];

		CHECK_EQUAL(buffer->taken, !!buffer->mapped_in);
		if (buffer->taken) {
			CHECK(capio_set_has(&buffer->mapped_in->held, i));
			CHECK_EQUAL(capio_set_has(&buffer->mapped_in->lent, i),
				    !!buffer->lent_by);
			CHECK(buffer->mapped_in->has_role || i < UNRESERVED);
			held++;
		}
	}
	for (size_t i = 0; i < MEMBERS; i++) {
		CHECK(members[i].held_count <= CAPIO_BUFFER_QUOTA);
		held -= members[i].held_count;
	}
	CHECK_EQUAL(held, 0);
}

TEST(a_buffer_is_never_in_two_hands)
{
	static struct fake_buffer before[CAPIO_BUFFER_COUNT];
	int outcomes[256] = { 0 };

	srand48(1);
	for (size_t i = 0; i < MEMBERS; i++)
		join(&members[i]);
	for (size_t i = 0; i < STEPS; i++) {
		int err;

		memcpy(before, fake_pool.buffers, sizeof(before));
		err = step();
		CHECK(!err ||
		      !memcmp(before, fake_pool.buffers, sizeof(before)));
		check_records();
		outcomes[-err]++;
	}
	CHECK(outcomes[0] > STEPS / 4 && outcomes[EPERM] && outcomes[EDQUOT] &&
	      outcomes[EMSGSIZE] && outcomes[ENOMEM]);

	for (size_t i = 0; i < MEMBERS; i++)
		end(&members[i]);
	check_records();
}

/* Allocates one at a time for as long as it can. Gives the last in @message. */
static int hoard(struct capio_member *member, struct capio_message *message)
{
	int count = 0;

	while (!capio_member_alloc(member, message, 1))
		count++;
	return count;
}

TEST(members_with_no_role_leave_the_pools_reserve)
{
	struct capio_member *driver = &members[0];
	struct capio_message message;
	int hoarded = 0;

	for (size_t i = 0; i < MEMBERS; i++)
		join(&members[i]);
	for (size_t i = 1; i < MEMBERS; i++)
		hoarded += hoard(&members[i], &message);
	CHECK_EQUAL(hoarded, UNRESERVED);
	CHECK_EQUAL(capio_member_alloc(driver, &message, 1), -ENOMEM);

	capio_member_set_role(driver, true);
	CHECK_EQUAL(hoard(driver, &message), CAPIO_BUFFER_POOL_RESERVE);
	CHECK_EQUAL(members[MEMBERS - 1].held_count, 0);
	CHECK_EQUAL(send(driver, &members[MEMBERS - 1], &message, 1), -EDQUOT);
	capio_member_set_role(driver, false);
	CHECK_EQUAL(driver->held_count, 0);
	check_records();
}

TEST(members_with_no_role_cannot_fill_a_roles_quota)
{
	struct capio_member *driver = &members[0], *flooder = &members[1];
	struct capio_message message;

	join(driver);
	join(flooder);
	capio_member_set_role(driver, true);
	do
		CHECK_EQUAL(capio_member_alloc(flooder, &message, 1), 0);
	while (!send(flooder, driver, &message, 1));
	CHECK_EQUAL(hoard(driver, &message), CAPIO_BUFFER_QUOTA_RESERVE);
	check_records();
}
