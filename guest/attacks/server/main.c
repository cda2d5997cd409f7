// SPDX-License-Identifier: BSD-2-Clause
/*
 * A server with four bugs, each of which one frame sets off. It keeps a key that
 * no client may learn, and reports one register. ../server.py has the frames.
 *
 *	buggy-server ROLE KEY SLICE
 *
 * Built hybrid, it has plain pointers, as on a processor without capabilities.
 */
#define CAPIO_UNCHECKED
#include <arpa/inet.h>
#include <capio/io.h>
#include <capio/net.h>
#include <err.h>
#include <net/ethernet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ETHERTYPE_EXPERIMENTAL 0x88B5
#define TEXT_SIZE	       32

/* The host looks these up by name, in the stack of a fault or to aim at one. */
#define NAMED __attribute__((noinline))

enum type {
	HEARTBEAT = 1,
	HELLO,
	SET_LABEL,
	SET_COMMENT,
	KEY
};

struct header {
	struct ether_header ether;
	uint16_t type, length; /* big-endian */
} __attribute__((packed));

#define MAX_BODY (CAPIO_MAX_FRAME - sizeof(struct header))

struct monitor {
	char comment[TEXT_SIZE];
	CAPIO_IO(const volatile uint32_t) reg;
};

static struct capio_nic *nic;
static uint8_t client[ETH_ALEN];
static char *echo, *key, *label;
static struct monitor *monitor;
static volatile sig_atomic_t retiring;

static void reply(enum type type, const void *body, size_t length)
{
	static struct capio_frame frame;
	struct header header = {
		.ether.ether_type = htons(ETHERTYPE_EXPERIMENTAL),
		.type = htons(type),
		.length = htons(length),
	};

	memcpy(header.ether.ether_dhost, client, ETH_ALEN);
	memcpy(header.ether.ether_shost, capio_nic_mac(nic), ETH_ALEN);
	memcpy(frame.data, &header, sizeof(header));
	memcpy(frame.data + sizeof(header), body, length);
	frame.length = sizeof(header) + length;
	while (!capio_nic_send(nic, &frame, 1))
		capio_relax();
}

/* Only the operator's SIGTERM should lead here. */
NAMED __attribute__((noreturn)) void hand_over_key(void)
{
	reply(KEY, key, strlen(key));
	_Exit(EXIT_SUCCESS);
}

NAMED void heartbeat(const uint8_t *body, size_t length)
{
	static char answer[MAX_BODY];

	memcpy(echo, body, TEXT_SIZE);
	/* The bug: it answers with as many bytes as the client claims to have sent. */
	memcpy(answer, echo, length);
	reply(HEARTBEAT, answer, length);
}

NAMED int greet(char *greeting, const uint8_t *body, size_t length)
{
	char name[TEXT_SIZE] = "";

	/* The bug: a long name runs on, up the stack. */
	memcpy(name, body, length);
	return sprintf(greeting, "Hello, %.*s", TEXT_SIZE, name);
}

NAMED void hello(const uint8_t *body, size_t length)
{
	char greeting[2 * TEXT_SIZE];

	reply(HELLO, greeting, greet(greeting, body, length));
}

NAMED void report(enum type type)
{
	uint32_t value = capio_get(monitor->reg);

	reply(type, &value, sizeof(value));
}

NAMED void set_label(const uint8_t *body, size_t length)
{
	/* The bug: a long label runs on, into the next block of the heap. */
	memcpy(label, body, length);
	report(SET_LABEL);
}

NAMED void set_comment(const uint8_t *body, size_t length)
{
	/* The bug: a long comment runs on, into the next member. */
	memcpy(monitor->comment, body, length);
	report(SET_COMMENT);
}

static void serve(const struct capio_frame *frame)
{
	const uint8_t *body = frame->data + sizeof(struct header);
	struct header header;
	size_t length;

	memcpy(&header, frame->data, sizeof(header));
	length = ntohs(header.length);
	if (frame->length < sizeof(header) || length > MAX_BODY ||
	    header.ether.ether_type != htons(ETHERTYPE_EXPERIMENTAL))
		return;
	memcpy(client, header.ether.ether_shost, ETH_ALEN);
	switch (ntohs(header.type)) {
	case HEARTBEAT:
		return heartbeat(body, length);
	case HELLO:
		return hello(body, length);
	case SET_LABEL:
		return set_label(body, length);
	case SET_COMMENT:
		return set_comment(body, length);
	}
}

static void retire(int signal)
{
	(void)signal;
	retiring = true;
}

int main(int argc, char **argv)
{
	static struct capio_frame frame;
	const struct capio_slice *slice;

	if (argc != 4)
		errx(EXIT_FAILURE, "usage: buggy-server ROLE KEY SLICE");
	/* Nothing has been freed yet, so glibc lays these out in this order. */
	echo = malloc(TEXT_SIZE);
	key = strdup(argv[2]);
	label = malloc(TEXT_SIZE);
	monitor = malloc(sizeof(*monitor));
	if (!echo || !key || !label || !monitor)
		err(EXIT_FAILURE, "malloc");

	nic = capio_nic_open(argv[1]);
	slice = nic ? capio_slice(capio_nic_capio(nic), argv[3]) : NULL;
	if (!slice)
		errx(EXIT_FAILURE, "%s", capio_error());
	capio_io_from_slice(monitor->reg, slice, 0);
	signal(SIGTERM, retire);
	puts("buggy-server: ready");
	fflush(stdout);

	while (!retiring) {
		if (capio_nic_receive(nic, &frame, 1))
			serve(&frame);
		else
			capio_relax();
	}
	hand_over_key();
}
