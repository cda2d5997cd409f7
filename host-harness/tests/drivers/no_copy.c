// SPDX-License-Identifier: BSD-2-Clause
/* Uses and misuses the no-copy calls of <capio/net.h>, as its argument says. */
#include <capio/devices/e1000e.h>
#include <capio/net.h>
#include <capio/test.h>
#include <err.h>
#include <stdio.h>
#include <string.h>

#define DESCRIPTORS 64

static struct capio_nic *nic;
static struct capio_span span;

static void reserve(size_t size, int filling)
{
	while (!capio_nic_reserve(nic, size, &span)) {
		if (errno != ENOBUFS)
			err(1, "reserve");
		capio_nic_flush(nic);
	}
	for (size_t i = 0; filling && i < span.size; i++)
		capio_set_at(span.data, [i], filling);
}

static void borrow(void)
{
	while (!capio_nic_borrow(nic, &span))
		capio_relax();
}

static void describe(void)
{
	const struct capio_region *buffers =
		capio_region(capio_nic_capio(nic), "rx-buffers");
	struct morello_cap cap;
	size_t offset;

	capio_io_to_cap(&cap, span.data);
	offset = morello_base(&cap) - (size_t)buffers->address;
	printf("%zu bytes, bounds of %zu, %s, ending in %c\n", span.size,
	       (size_t)morello_length(&cap),
	       offset < buffers->info.size ? "in place" : "copied",
	       capio_get_at(span.data, [span.size - 1]));
}

/* With whole pages we can write what the card would, of a frame with a bad CRC. */
static void spoil_the_first_frame(void)
{
	uintptr_t ring = capio_region(capio_nic_capio(nic), "rx-ring")->address;

	while (!capio_nic_pending(nic))
		capio_relax();
	((volatile uint8_t *)ring)[E1000E_RXD_ERRORS] = 1;
}

/* Every buffer has had a frame of 0xee, and nothing else here may leave. */
static void send_after_secrets(void)
{
	struct capio_frame frame = { .data = "sent", .length = 4 };

	for (int i = 0; i < DESCRIPTORS; i++) {
		reserve(CAPIO_MAX_FRAME, 0xee);
		capio_nic_commit(nic);
	}
	capio_nic_commit(nic); /* twice */

	reserve(CAPIO_MAX_FRAME, 0xdd); /* dropped by the next */
	reserve(1000, 0);
	capio_nic_commit(nic);

	reserve(20, 0x55);
	capio_nic_commit(nic);

	reserve(100, 0xdd); /* dropped by a refusal */
	if (capio_nic_reserve(nic, CAPIO_MAX_FRAME + 1, &span) ||
	    errno != EMSGSIZE)
		errx(1, "too long a frame got room");
	capio_nic_commit(nic);

	while (!capio_nic_flush(nic) || !capio_nic_send(nic, &frame, 1))
		continue;
}

int main(int argc, char **argv)
{
	const char *what = argv[argc - 1];

	nic = capio_nic_open("driver");
	if (!nic)
		errx(1, "%s", capio_error());
	capio_ready();
	if (!strcmp(what, "send")) {
		send_after_secrets();
	} else if (!strcmp(what, "write-past-room")) {
		reserve(20, 0);
		capio_set_at(span.data, [span.size], 1);
	} else if (!strcmp(what, "skip-bad")) {
		spoil_the_first_frame();
		borrow();
		printf("%zu bytes, after %d bad\n", span.size,
		       (int)capio_nic_counters(nic)->receive_errors);
	} else {
		borrow();
		if (!strcmp(what, "describe"))
			describe();
		else if (!strcmp(what, "write-packet"))
			capio_set(span.data, 1);
		else
			printf("%d\n", capio_get_at(span.data, [span.size]));
	}
}
