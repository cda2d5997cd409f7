// SPDX-License-Identifier: BSD-2-Clause
/*
 * An application for the audit to look at. It crosses the gate each way, sends
 * its frame back to show that it has, and then keeps all that it was given.
 */
#include "../protocol.h"

#include <capio/application.h>

uint64_t capio_main(uint64_t argument, const struct morello_cap *loans)
{
	static uint8_t frame[E1000E_MAX_FRAME];
	size_t length = morello_length(&loans[LOAN_FRAME]);

	(void)argument;
	if (length > sizeof(frame))
		return 0;
	capio_copy_from(frame, &loans[LOAN_FRAME], 0, length);
	capio_copy_to(&loans[LOAN_ROOM], 0, frame, length);
	capio_ask(ASK_SEND, length, NULL);
	for (;;)
		capio_relax();
}
