// SPDX-License-Identifier: BSD-2-Clause
/* CE-IO's first exploit: a driver copies more into a field than it holds. */
#include "target.h"

#include <string.h>

static void set_field(volatile uint8_t *field, const uint8_t *bytes,
		      size_t length)
{
	/* The bug: nothing compares the length with the size of the field. */
	for (size_t i = 0; i < length; i++)
		field[i] = bytes[i];
}

int main(int argc, char **argv)
{
	struct target target = open_target(argc, argv);
	uint8_t request[32];

	memset(request, target.value, sizeof(request));
	capio_ready();
	set_field(target.pointer, request, sizeof(request));
	return 0;
}
