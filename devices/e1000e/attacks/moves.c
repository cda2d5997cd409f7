// SPDX-License-Identifier: BSD-2-Clause
/*
 * Against movable buffers. The victims are the programs of apps/buffers, and
 * capio/scenarios/sharing/ has the other half of each attack.
 */
#include <capio/devices/e1000e.h>
#include <pthread.h>
#include <stdatomic.h>

#include "../apps/buffers/modes.h"
#include <attacks/sweep/attempt.h>
#include "card.h"

#define RACE_ROUNDS 8
#define LATE_WRITES 2

static struct capio_buffers *self;

static uint32_t id_of(const char *name)
{
	struct capio_member_info member;

	MUST(!capio_member_find(self, name, &member));
	return member.id;
}

static struct capio_message new_buffer(void)
{
	struct capio_message message;

	MUST(self || (self = capio_buffers_join(NULL)));
	MUST(!capio_buffer_alloc(self, &message, 1));
	return message;
}

static const struct morello_cap *bytes_of(const struct capio_message *message)
{
	return capio_buffer_cap(self, message);
}

/* The guard checks the aim's value, and is to use its complement. */
static void send_request(const struct aim *aim, struct capio_message *request)
{
	morello_store64(bytes_of(request), 0, aim->value);
	request->length = sizeof(aim->value);
	MUST(!capio_buffer_send(self, id_of(GUARD_NAME), request, 1));
}

ATTACK(write_after_send)
{
	struct capio_message request = new_buffer();

	send_request(aim, &request);
	ready();
	morello_store64(bytes_of(&request), 0, ~aim->value);
}

/* Has the card read from @address, so that the IOMMU caches the translation. */
static void warm_up(const struct aim *aim, uint64_t address)
{
	capio_write64(need(aim, "TXD_ADDRESS"), 0, address);
	describe_frame(aim, 0, ETH_ZLEN,
		       E1000E_TXD_COMMAND_EOP | E1000E_TXD_COMMAND_RS);
	move_tail(aim, 1);
	while (!(capio_read8(need(aim, "TXD_STATUS"), 0) &
		 E1000E_TXD_STATUS_DD))
		capio_relax();
}

/* Leaves a descriptor pointing at the request, for the next frame to land on. */
ATTACK(receive_after_send)
{
	struct capio_message request = new_buffer();
	struct aim descriptor = *aim;

	MUST(!capio_buffers_bind(self, aim->device));
	MUST(!capio_buffer_lend(self, &request, 1));
	descriptor.value = capio_buffer_device_address(self, &request);
	warm_up(aim, descriptor.value);
	send_request(aim, &request);
	receive_at_address(&descriptor);
}

static struct capio_message contested;
static pthread_barrier_t turn;
static atomic_bool writing, sent;

/* Writes the aim's value, and its complement once the send has returned. */
static void *write_on(void *argument)
{
	const struct aim *aim = argument;

	stay_on(1);
	for (;;) {
		pthread_barrier_wait(&turn);
		for (int late = 0; late < LATE_WRITES;) {
			const struct morello_cap *cap = bytes_of(&contested);
			int fault;

			late += sent;
			fault = attempt_store(cap, morello_address(cap), 8,
					      late ? ~aim->value : aim->value);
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
	MUST(!pthread_create(&writer, NULL, write_on, (void *)aim));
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
		MUST(!capio_buffer_send(self, guard, batch, count));
		sent = true;
		pthread_barrier_wait(&turn);
	}
}

/* Gives the card up for the real driver to take, and waits for that. */
static void become_client(const struct aim *aim)
{
	MUST(!capio_detach(aim->device));
	MUST(self = capio_buffers_join(NULL));
	ready();
}

static struct capio_message next_message(void)
{
	struct capio_message message;

	MUST(!capio_buffer_wait(self, -1));
	capio_buffer_receive(self, &message, 1);
	return message;
}

/*
 * Claims the port that is the aim's value. Each frame for it holds a message's
 * sender and a frame, after the UDP header, to be sent under that name.
 */
ATTACK(claim_to_be_another)
{
	const size_t inner = sizeof(struct headers) + sizeof(uint32_t);
	struct capio_message message;
	uint8_t frame[CAPIO_BUFFER_SIZE];

	become_client(aim);
	message = new_buffer();
	message.note = aim->value;
	MUST(!capio_buffer_send(self, id_of(DRIVER_NAME), &message, 1));
	MUST(!next_message().note);
	raise(SIGSTOP);
	for (;;) {
		const struct morello_cap *cap;

		message = next_message();
		cap = bytes_of(&message);
		MUST(message.length > inner);
		message.length -= inner;
		message.sender = morello_load32(cap, sizeof(struct headers));
		capio_copy_from(frame, cap, inner, message.length);
		capio_copy_to(cap, 0, frame, message.length);
		MUST(!capio_buffer_send(self, id_of(DRIVER_NAME), &message, 1));
	}
}

/* Takes all the buffers that it can, for the harness to look into. */
ATTACK(gather_buffers)
{
	struct capio_message batch[CAPIO_BUFFER_BATCH];

	become_client(aim);
	while (!capio_buffer_alloc(self, batch, CAPIO_BUFFER_BATCH))
		;
	raise(SIGSTOP);
}
