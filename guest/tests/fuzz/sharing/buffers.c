// SPDX-License-Identifier: BSD-2-Clause
/* Movable buffers, from worker to worker. */
#include <capio/buffer-ioctl.h>
#include <capio/buffer.h>
#include <string.h>

#include "sharing.h"

#define MAX_BATCH 4
#define MAX_HELD  24
#define TRIES	  64

struct buffer {
	unsigned int holder;
	struct capio_message sent; /* as its receiver should see that */
	uint8_t ends[2];	   /* its first and last byte */
};

static struct {
	uint32_t ids[1 + WORKERS]; /* each one's latest */
	bool alive[1 + WORKERS];
	unsigned int unread[1 + WORKERS];
	unsigned int seen; /* one more than the highest number so far */
	struct buffer buffers[CAPIO_BUFFER_COUNT];
} *model;

static struct capio_buffers *self;

static unsigned int count_held(void)
{
	unsigned int count = 0;

	for (size_t i = 0; i < model->seen; i++)
		count += model->buffers[i].holder == worker;
	return count;
}

/* Mostly one of this worker's. */
static uint16_t choose(void)
{
	uint16_t number = below(model->seen + 1);

	for (int left = one_in(8) ? 0 : TRIES;
	     left && model->buffers[number].holder != worker; left--)
		number = below(model->seen + 1);
	return number;
}

static struct capio_batch_request batch_of(uint64_t messages, uint32_t count)
{
	struct capio_batch_request request = { .messages = messages };

	request.count =
		spoil() ? CAPIO_BUFFER_BATCH + (1u << below(32)) : count;
	request.self = spoil() ? model->ids[1 + worker % WORKERS] : self->id;
	request.reserved = reserved();
	return request;
}

/* Returns whether they are this worker's, and all different. */
static bool fill(struct capio_message *messages, uint32_t count)
{
	bool allowed = true;

	for (size_t i = 0; i < count; i++) {
		messages[i].buffer = choose();
		messages[i].length = below(CAPIO_BUFFER_SIZE + 1);
		messages[i].sender = PICK(model->ids);
		messages[i].note = random_bits();
		allowed &= model->buffers[messages[i].buffer].holder == worker;
		for (size_t j = 0; j < i; j++)
			allowed &= messages[j].buffer != messages[i].buffer;
	}
	if (spoil())
		messages[below(count)].buffer = CAPIO_BUFFER_COUNT << below(5);
	return allowed;
}

static void allocate(struct capio_message *messages, uint32_t count)
{
	struct capio_batch_request request = batch_of(output(messages), count);

	if (!ask("allocate", CAPIO_IOC_ALLOC, &request, true))
		return;
	for (size_t i = 0; i < count; i++) {
		uint16_t number = messages[i].buffer;

		/* The workers hold few, so a high number means that some were lost. */
		insist(number < CAPIO_BUFFER_QUOTA, "the pool is leaking");
		insist(model->buffers[number].holder == NOBODY,
		       "a new buffer has a holder already");
		model->buffers[number] = (struct buffer){ .holder = worker };
		if (model->seen <= number)
			model->seen = number + 1;
	}
}

static void free_some(struct capio_message *messages, uint32_t count)
{
	struct capio_batch_request request = batch_of(input(messages), count);

	if (ask("free", CAPIO_IOC_FREE, &request, fill(messages, count)))
		for (size_t i = 0; i < count; i++)
			model->buffers[messages[i].buffer].holder = NOBODY;
}

static void send_some(struct capio_message *messages, uint32_t count)
{
	struct capio_batch_request request = batch_of(input(messages), count);
	unsigned int to = 1 + below(WORKERS);
	bool allowed =
		fill(messages, count) && to != worker && model->alive[to];

	request.receiver = model->ids[to];
	if (spoil())
		messages[below(count)].length = CAPIO_BUFFER_SIZE + 1;
	if (!ask("send", CAPIO_IOC_SEND, &request, allowed))
		return;
	model->unread[to] += count;
	for (size_t i = 0; i < count; i++) {
		struct buffer *buffer = &model->buffers[messages[i].buffer];

		buffer->holder = to;
		buffer->sent = messages[i];
		buffer->sent.sender = self->id;
	}
}

static void receive(void)
{
	struct capio_message message;

	for (; capio_buffer_receive(self, &message, 1);
	     model->unread[worker]--) {
		const struct buffer *buffer =
			&model->buffers[message.buffer % CAPIO_BUFFER_COUNT];

		insist(buffer->holder == worker &&
			       !memcmp(&message, &buffer->sent,
				       sizeof(message)),
		       "a message is not what was sent, or not from its sender");
		tally("receive", "ok");
	}
	insist(!model->unread[worker], "a message was lost, or came twice");
}

static void use(void)
{
	uint16_t number = choose();
	struct buffer *buffer = &model->buffers[number];
	bool last = one_in(2);

	touch("buffer", &self->caps[number], last * (CAPIO_BUFFER_SIZE - 1),
	      buffer->holder == worker ? &buffer->ends[last] : NULL, true);
}

static void enter(void)
{
	self = capio_buffers_join(NULL);
	insist(self, capio_error());
	model->ids[worker] = self->id;
	model->alive[worker] = true;
}

static void bury(void)
{
	model->alive[worker] = false;
	model->unread[worker] = 0;
	for (size_t i = 0; i < model->seen; i++)
		if (model->buffers[i].holder == worker)
			model->buffers[i].holder = NOBODY;
}

/* A join that fails after taking a seat must leave the process free to join. */
static void rejoin(void)
{
	static struct morello_cap pool;
	struct capio_join_request request = { .pool = (uintptr_t)&pool };

	insist(!capio_buffers_leave(self), "a member cannot leave");
	bury();
	ask("join", CAPIO_IOC_JOIN, &request, false);
	enter();
}

static void step(void)
{
	struct capio_message messages[MAX_BATCH] = { 0 };
	uint32_t count = 1 + below(one_in(2) ? 1 : MAX_BATCH);
	uint64_t permille = below(1000);

	if (permille < 1)
		rejoin();
	else if (permille < 300 && below(MAX_HELD) >= count_held())
		allocate(messages, count);
	else if (permille < 300)
		free_some(messages, count);
	else if (permille < 600)
		send_some(messages, count);
	else
		use();
}

static void init(void)
{
	model = shared_memory(sizeof(*model));
}

const struct way buffers_way = { init, enter, receive, step, bury };
