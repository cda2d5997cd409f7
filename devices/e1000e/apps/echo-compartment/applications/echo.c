// SPDX-License-Identifier: BSD-2-Clause
/* echo-raw's network stack, as an application. */
#include "../protocol.h"

#include <capio/application.h>

static struct endpoint self;
static struct capio_frame frame;

uint64_t capio_main(uint64_t argument, const struct morello_cap *loans)
{
	(void)argument;
	if (!self.port) {
		struct morello_cap packet;

		capio_packet(&packet, &self, sizeof(self), CAPIO_WRITE);
		capio_ask(ASK_ENDPOINT, 0, &packet);
	}

	/* answer() works in place, and the card has a buffer for each way. */
	frame.length = morello_length(&loans[LOAN_FRAME]);
	capio_copy_from(frame.data, &loans[LOAN_FRAME], 0, frame.length);
	if (!answer(&self, &frame))
		return 0;
	capio_copy_to(&loans[LOAN_ROOM], 0, frame.data, frame.length);
	return capio_ask(ASK_SEND, frame.length, NULL);
}
