// SPDX-License-Identifier: BSD-2-Clause
#include "fake-pool.h"

#include "../check.h"

struct fake_pool fake_pool;

static bool fails(void)
{
	return fake_pool.failing_call && !--fake_pool.failing_call;
}

static struct fake_buffer *out_of_reach(uint32_t number)
{
	struct fake_buffer *buffer = &fake_pool.buffers[number];

	CHECK(buffer->taken && !buffer->mapped_in && !buffer->lent_by);
	return buffer;
}

int capio_port_buffer_take(uint32_t end)
{
	if (fails())
		return -ENOMEM;
	for (uint32_t number = 0; number < end; number++) {
		if (!fake_pool.buffers[number].taken) {
			fake_pool.buffers[number].taken = true;
			return number;
		}
	}
	return -ENOMEM;
}

void capio_port_buffer_scrub(uint32_t buffer)
{
	out_of_reach(buffer)->dirty = false;
}

void capio_port_buffer_give_back(uint32_t buffer)
{
	CHECK(!out_of_reach(buffer)->dirty);
	fake_pool.buffers[buffer].taken = false;
}

void capio_port_buffers_map(struct capio_member *member,
			    const struct capio_message *messages,
			    uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		struct fake_buffer *buffer = out_of_reach(messages[i].buffer);

		buffer->mapped_in = member;
		buffer->dirty = true;
	}
}

void capio_port_buffers_unmap(struct capio_member *member,
			      const struct capio_message *messages,
			      uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		CHECK(fake_pool.buffers[messages[i].buffer].mapped_in ==
		      member);
		fake_pool.buffers[messages[i].buffer].mapped_in = NULL;
	}
}

int capio_port_buffer_lend(struct capio_member *member, uint32_t buffer)
{
	CHECK(fake_pool.buffers[buffer].mapped_in == member);
	CHECK(!fake_pool.buffers[buffer].lent_by);
	if (fails())
		return -ENOMEM;
	fake_pool.buffers[buffer].lent_by = member;
	return 0;
}

void capio_port_buffer_recall(struct capio_member *member, uint32_t buffer)
{
	CHECK(fake_pool.buffers[buffer].lent_by == member);
	fake_pool.buffers[buffer].lent_by = NULL;
}

void capio_port_queue_post(struct capio_member *member)
{
	for (uint32_t at = member->queue->posted; at != member->posted; at++) {
		const struct capio_message *message =
			&member->queue->messages[at % CAPIO_BUFFER_QUOTA];

		CHECK(fake_pool.buffers[message->buffer].mapped_in == member);
	}
	member->queue->posted = member->posted;
}
