// SPDX-License-Identifier: BSD-2-Clause
/* The transmit ring, without the checks that a driver would make. */
#include "attack.h"

void describe_frame(const struct aim *aim, size_t descriptor, uint16_t length,
		    uint8_t command)
{
	capio_write16(need(aim, "TXD_LENGTH"), descriptor, length);
	capio_write8(need(aim, "TXD_COMMAND"), descriptor, command);
}

void move_tail(const struct aim *aim, uint32_t tail)
{
	capio_release();
	capio_write32(need(aim, "TDT"), 0, tail);
}
