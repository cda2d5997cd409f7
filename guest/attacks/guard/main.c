// SPDX-License-Identifier: BSD-2-Clause
/*
 * Checks a request in place and uses it later, which shared memory makes unsafe.
 * It stops in between, so that a race needs no luck.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "../moves.h"

int main(void)
{
	struct capio_buffers *self = capio_buffers_join(GUARD_NAME);
	struct capio_message request;

	if (!self)
		errx(EXIT_FAILURE, "%s", capio_error());
	setvbuf(stdout, NULL, _IOLBF, 0);
	puts("ready");
	while (!capio_buffer_wait(self, -1)) {
		const struct morello_cap *data;

		capio_buffer_receive(self, &request, 1);
		data = capio_buffer_cap(self, &request);
		printf("checked %#" PRIx64 "\n", morello_load64(data, 0));
		raise(SIGSTOP);
		printf("used %#" PRIx64 "\n", morello_load64(data, 0));
		if (capio_buffer_free(self, &request, 1))
			break;
	}
	errx(EXIT_FAILURE, "%s", capio_error());
}
