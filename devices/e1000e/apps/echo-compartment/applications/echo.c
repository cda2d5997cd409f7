// SPDX-License-Identifier: BSD-2-Clause
/*
 * echo-raw's network stack, as an application. A loan cannot be stored in a
 * variable, so the stack works on copies, in memory that DDC bounds.
 */
#define CAPIO_UNCHECKED
#include "../protocol.h"

#include <capio/application.h>

static struct endpoint self;
static struct capio_frame in, out;

uint64_t capio_main(uint64_t argument, const struct morello_cap *loans)
{
	struct capio_span request = { .data = in.data },
			  room = { .data = out.data };
	struct answer answer;

	(void)argument;
	if (!self.port) {
		struct morello_cap packet;

		capio_packet(&packet, &self, sizeof(self), CAPIO_WRITE);
		capio_ask(ASK_ENDPOINT, 0, &packet);
	}

	request.size = morello_length(&loans[LOAN_FRAME]);
	capio_copy_from(in.data, &loans[LOAN_FRAME], 0, request.size);
	if (!examine(&self, &request, &answer))
		return 0;
	write_answer(&self, &request, &answer, &room);
	capio_copy_to(&loans[LOAN_ROOM], 0, out.data, answer.size);
	return capio_ask(ASK_SEND, answer.size, NULL);
}
