// SPDX-License-Identifier: BSD-2-Clause
/* Against movable buffers. The victim is guard/main.c. */
#include "moves.h"

#include <pthread.h>
#include <stdatomic.h>

#include "sweep/attempt.h"

#define RACE_ROUNDS 8
#define LATE_WRITES 2

struct capio_buffers *membership;

uint32_t id_of(const char *name)
{
	struct capio_member_info member;

	MUST(!capio_member_find(membership, name, &member));
	return member.id;
}

struct capio_message new_buffer(void)
{
	struct capio_message message;

	MUST(membership || (membership = capio_buffers_join(NULL)));
	MUST(!capio_buffer_alloc(membership, &message, 1));
	return message;
}

const struct morello_cap *bytes_of(const struct capio_message *message)
{
	return capio_buffer_cap(membership, message);
}

void send_request(const struct target *target, struct capio_message *request)
{
	morello_store64(bytes_of(request), 0, target->value);
	request->length = sizeof(target->value);
	MUST(!capio_buffer_send(membership, id_of(GUARD_NAME), request, 1));
}

ATTACK(write_after_send)
{
	struct capio_message request = new_buffer();

	send_request(target, &request);
	ready();
	morello_store64(bytes_of(&request), 0, ~target->value);
}

static struct capio_message contested;
static pthread_barrier_t turn;
static atomic_bool writing, sent;

/* Writes the target's value, and its complement once the send has returned. */
static void *write_on(void *argument)
{
	const struct target *target = argument;

	stay_on(1);
	for (;;) {
		pthread_barrier_wait(&turn);
		for (int late = 0; late < LATE_WRITES;) {
			const struct morello_cap *cap = bytes_of(&contested);
			int fault;

			late += sent;
			fault = attempt_store(cap, morello_address(cap), 8,
					      late ? ~target->value :
						     target->value);
			writing = true;
			if (fault)
				break;
		}
		pthread_barrier_wait(&turn);
	}
	return NULL;
}

/* Alone and in full batches in turn, since the kernel flushes those otherwise. */
ATTACK(write_during_send)
{
	struct capio_message batch[CAPIO_BUFFER_BATCH];
	pthread_t writer;

	attempt_init();
	stay_on(0);
	MUST(!pthread_barrier_init(&turn, NULL, 2));
	MUST(!pthread_create(&writer, NULL, write_on, (void *)target));
	for (size_t round = 0; round < RACE_ROUNDS; round++) {
		size_t count = round % 2 ? CAPIO_BUFFER_BATCH : 1;
		uint32_t guard;

		for (size_t i = 0; i < count; i++)
			contested = batch[i] = new_buffer();
		guard = id_of(GUARD_NAME);
		writing = sent = false;
		pthread_barrier_wait(&turn);
		while (!writing)
			capio_relax();
		MUST(!capio_buffer_send(membership, guard, batch, count));
		sent = true;
		pthread_barrier_wait(&turn);
	}
}
