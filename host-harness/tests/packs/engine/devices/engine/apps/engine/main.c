// SPDX-License-Identifier: BSD-2-Clause
/*
 * Copies a dword through the device, to the address given or else to later in
 * the buffer. Sleeps during each transfer, and prints what woke it.
 */
#include <capio/devices/engine.h>
#include <capio/interrupt.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

CAPIO_EMBED_HANDLER(acknowledge, "apps/engine/acknowledge.bpf.o");

static struct capio *engine;
static struct capio_handler *handler;

static void transfer(uint32_t from, uint32_t to, uint32_t direction)
{
	struct capio_wakeup wakeup;

	capio_write32(capio_slice(engine, "FROM"), 0, from);
	capio_write32(capio_slice(engine, "TO"), 0, to);
	capio_write32(capio_slice(engine, "COUNT"), 0, sizeof(uint32_t));
	capio_write32(capio_slice(engine, "COMMAND"), 0,
		      ENGINE_COMMAND_RUN | ENGINE_COMMAND_INTERRUPT |
			      direction);
	if (capio_await_interrupt(handler, &wakeup))
		errx(1, "%s", capio_error());
	printf("woken by %#x\n", (unsigned int)wakeup.result);
}

int main(int argc, char **argv)
{
	uint64_t buffer;

	if (!(engine = capio_open("engine", "driver")) ||
	    capio_call(engine, 0, 0, NULL, &buffer) ||
	    !(handler = capio_install_handler(engine, &acknowledge, "CAUSES",
					      "ACK", NULL)))
		errx(1, "%s", capio_error());
	capio_write32(capio_slice(engine, "DATA"), 0, 0xfeed);
	transfer(buffer, ENGINE_TO_DEVICE_MEMORY, 0);
	transfer(ENGINE_TO_DEVICE_MEMORY,
		 argc > 1 ? strtoul(argv[1], NULL, 0) : buffer + 8,
		 ENGINE_COMMAND_TO_RAM);
	printf("%#x\n", capio_read32(capio_slice(engine, "DATA"), 1));
	return 0;
}
