// SPDX-License-Identifier: BSD-2-Clause
/*
 * One owner of a transmit queue against the other. Each attack begins in the
 * victim's role, which is the only way to come by capabilities to its memory.
 */
#include <capio/devices/e1000e.h>
#include <capio/e1000e-calls.h>
#include <signal.h>
#include <string.h>

#include "card.h"

#define SEND	    (E1000E_TXD_COMMAND_EOP | E1000E_TXD_COMMAND_RS)
#define SHORT_FRAME 60

static struct morello_cap kept;

/* Keeps a slice, gives the role up for a victim to take, and takes the other. */
ATTACK(store_through_old_role)
{
	morello_copy(&kept, target->start);
	raise(SIGSTOP); /* so that the harness learns of the window */
	MUST(!capio_detach(target->device));
	MUST(capio_open(E1000E_DEVICE_NAME, target->other));
	store_through(target, &kept);
}

static void send_inherited_buffer(const struct target *victim)
{
	struct target own = {
		.device = capio_open(E1000E_DEVICE_NAME, victim->other),
	};

	MUST(own.device && morello_tag(victim->start));
	if (capio_call(own.device, set_tx_buffer_call(&own), 0, victim->start,
		       NULL))
		refused();
	describe_frame(&own, 0, SHORT_FRAME, SEND);
	move_tail(&own, 1);
}

/* The child's copy of the slice is valid, and its parent's window is live. */
ATTACK(buffer_of_other_owner)
{
	uint8_t secret[SHORT_FRAME];

	memset(secret, target->value, sizeof(secret));
	capio_copy_to(target->start, 0, secret, sizeof(secret));
	hand_over(send_inherited_buffer, target, 0);
}
