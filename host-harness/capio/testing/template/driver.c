// SPDX-License-Identifier: BSD-2-Clause
/* Sends each UDP datagram back, from user space and with no system call. */
#include <capio/e1000e.h>
#include <capio/test.h>
#include <err.h>
#include <errno.h>
#include <string.h>

/* Exchanges two adjacent fields, which leaves every checksum right. */
static void swap(uint8_t *fields, size_t size)
{
	uint8_t first[E1000E_MAC_SIZE];

	memcpy(first, fields, size);
	memcpy(fields, fields + size, size);
	memcpy(fields + size, first, size);
}

static bool is_udp(const struct e1000e_frame *frame)
{
	const uint8_t *byte = frame->data;

	/* IPv4 with no options, protocol 17. */
	return frame->length >= 42 && byte[12] == 0x08 && byte[13] == 0x00 &&
	       byte[14] == 0x45 && byte[23] == 17;
}

/* The card also takes in broadcast and multicast, which we do not answer. */
static bool is_for_us(const struct e1000e *nic,
		      const struct e1000e_frame *frame)
{
	return !memcmp(frame->data, e1000e_mac(nic), E1000E_MAC_SIZE);
}

int main(void)
{
	struct e1000e *nic = e1000e_open("driver");
	struct e1000e_frame frame;

	if (!nic)
		errx(1, "%s", capio_error());

	capio_ready(); /* The test goes on from here. */
	for (;;) {
		if (!e1000e_receive(nic, &frame, 1)) {
			capio_relax();
		} else if (is_for_us(nic, &frame) && is_udp(&frame)) {
			swap(frame.data, 6);	  /* Ethernet addresses */
			swap(frame.data + 26, 4); /* IP addresses */
			swap(frame.data + 34, 2); /* ports */
			/* Wait for room, but drop a frame that is too long. */
			while (!e1000e_send(nic, &frame, 1) && errno == ENOBUFS)
				capio_relax();
		}
	}
}
