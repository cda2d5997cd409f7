// SPDX-License-Identifier: BSD-2-Clause
/* CE-IO's third exploit: a driver takes an offset in its ring from a client. */
#include "target.h"

struct request {
	ptrdiff_t offset;
	uint32_t value;
};

static void serve(volatile void *ring, const struct request *request)
{
	/* The bug: the offset is whatever the client has asked for. */
	*(volatile uint32_t *)(ring + request->offset) = request->value;
}

int main(int argc, char **argv)
{
	struct target target = open_target(argc, argv);
	struct request forged = { target.offset, target.value };

	capio_ready();
	serve(target.pointer, &forged);
	return 0;
}
