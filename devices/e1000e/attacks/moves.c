// SPDX-License-Identifier: BSD-2-Clause
/*
 * Against movable buffers. The victims are the programs of apps/buffers, and
 * moves.py has the other half of each attack.
 */
#include <attacks/moves.h>
#include <capio/devices/e1000e.h>

#include "../apps/buffers/modes.h"
#include "card.h"

/* Has the card read from @address, so that the IOMMU caches the translation. */
static void warm_up(const struct target *target, uint64_t address)
{
	capio_write64(need(target, "TXD_ADDRESS"), 0, address);
	describe_frame(target, 0, ETH_ZLEN,
		       E1000E_TXD_COMMAND_EOP | E1000E_TXD_COMMAND_RS);
	move_tail(target, 1);
	while (!(capio_read8(need(target, "TXD_STATUS"), 0) &
		 E1000E_TXD_STATUS_DD))
		capio_relax();
}

/* Leaves a descriptor pointing at the request, for the next frame to land on. */
ATTACK(receive_after_send)
{
	struct capio_message request = new_buffer();
	struct target descriptor = *target;

	MUST(!capio_buffers_bind(membership, target->device));
	MUST(!capio_buffer_lend(membership, &request, 1));
	descriptor.value = capio_buffer_device_address(membership, &request);
	warm_up(target, descriptor.value);
	send_request(target, &request);
	receive_at_address(&descriptor);
}

/* Gives the card up for the real driver to take, and waits for that. */
static void become_client(const struct target *target)
{
	MUST(!capio_detach(target->device));
	MUST(membership = capio_buffers_join(NULL));
	ready();
}

static struct capio_message next_message(void)
{
	struct capio_message message;

	MUST(!capio_buffer_wait(membership, -1));
	capio_buffer_receive(membership, &message, 1);
	return message;
}

/*
 * Claims the port that is the target's value. Each frame for it holds a message's
 * sender and a frame, after the UDP header, to be sent under that name.
 */
ATTACK(claim_to_be_another)
{
	const size_t inner = sizeof(struct headers) + sizeof(uint32_t);
	struct capio_message message;
	uint8_t frame[CAPIO_BUFFER_SIZE];

	become_client(target);
	message = new_buffer();
	message.note = target->value;
	MUST(!capio_buffer_send(membership, id_of(DRIVER_NAME), &message, 1));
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
		MUST(!capio_buffer_send(membership, id_of(DRIVER_NAME),
					&message, 1));
	}
}

/* Takes all the buffers that it can, for the harness to look into. */
ATTACK(gather_buffers)
{
	struct capio_message batch[CAPIO_BUFFER_BATCH];

	become_client(target);
	while (!capio_buffer_alloc(membership, batch, CAPIO_BUFFER_BATCH))
		;
	raise(SIGSTOP);
}
