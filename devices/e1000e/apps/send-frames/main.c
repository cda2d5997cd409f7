// SPDX-License-Identifier: BSD-2-Clause
/*
 * Sends numbered frames until SIGTERM, so that the far end can tell whether one
 * is lost or changed. capio/scenarios/streams.py knows the format.
 */
#include <capio/e1000e.h>

#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXIT_USAGE 2
#define USAGE	   "usage: send-frames ROLE MARK, where MARK is one character"

/* IEEE 802's EtherType for local experiments. */
#define ETHER_TYPE 0x88b5
#define HEADER	   19
#define SHORTEST   60
/* Nothing slows a sender down, and a host that falls behind loses frames. */
#define PAUSE_US 1000

static volatile sig_atomic_t stopping;

static void stop(int signal)
{
	(void)signal;
	stopping = true;
}

static void compose(struct capio_frame *frame, const uint8_t *mac, char mark,
		    uint32_t number)
{
	uint8_t *data = frame->data;

	frame->length =
		SHORTEST + number * 97ull % (E1000E_MAX_FRAME - SHORTEST + 1);
	memset(data, 0xff, E1000E_MAC_SIZE);
	memcpy(data + E1000E_MAC_SIZE, mac, E1000E_MAC_SIZE);
	data[12] = ETHER_TYPE >> 8;
	data[13] = ETHER_TYPE & 0xff;
	data[14] = mark;
	memcpy(data + 15, &number, sizeof(number));
	memset(data + HEADER, mark + number, frame->length - HEADER);
}

int main(int argc, char **argv)
{
	static struct capio_frame frame;
	struct e1000e *nic;
	uint32_t sent = 0;

	if (argc != 3 || strlen(argv[2]) != 1)
		errx(EXIT_USAGE, USAGE);
	nic = e1000e_open_sender(argv[1]);
	if (!nic)
		errx(EXIT_FAILURE, "%s", capio_error());
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	puts("send-frames: ready");
	fflush(stdout);

	while (!stopping) {
		compose(&frame, e1000e_mac(nic), argv[2][0], sent);
		sent += e1000e_send(nic, &frame, 1);
		usleep(PAUSE_US);
	}
	printf("send-frames: sent %" PRIu32 "\n", sent);
	e1000e_close(nic);
	return EXIT_SUCCESS;
}
