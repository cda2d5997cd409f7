// SPDX-License-Identifier: BSD-2-Clause
/* Reflects datagrams, ignores SIGTERM, and goes wrong as a macro says. */
#include <capio/devices/e1000e.h>
#include <capio/e1000e.h>
#include <capio/test.h>

#ifndef ROLE
#define ROLE "driver"
#endif

#define GOOD_FRAMES 20

static void swap(uint8_t *fields, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		uint8_t first = fields[i];

		fields[i] = fields[size + i];
		fields[size + i] = first;
	}
}

static void go_wrong(struct e1000e *nic, struct capio_frame *frame)
{
	const struct capio_slice *tail = capio_slice(e1000e_capio(nic), "TDT");

	(void)tail, (void)frame;
#if defined(WRONG_BYTE)
	frame->data[42] ^= 1;
#elif defined(CRASH) || defined(CRASH_AT_ONCE)
	morello_store32(tail->caps, 4, 0); /* past the slice */
#elif defined(HANG)
	pause();
#endif
}

int main(int argc, char **argv)
{
	struct e1000e *nic = e1000e_open_sender(ROLE);
	struct capio_frame frame;

	if (!nic || argc != 1 || !argv[0])
		return 1;
#ifndef ONLY_SENDS
	e1000e_close(nic);
	nic = e1000e_open(ROLE);
#endif
	signal(SIGTERM, SIG_IGN);
#ifndef NEVER_READY
	capio_ready();
#endif
#ifdef CRASH_AT_ONCE
	go_wrong(nic, &frame);
#endif
	for (size_t count = 0;;) {
#ifdef ONLY_SENDS
		continue;
#endif
		if (!e1000e_receive(nic, &frame, 1)) {
#ifndef NEVER_RELAXES
			capio_relax();
#endif
			continue;
		}
		swap(frame.data, 6);
		swap(frame.data + 26, 4);
		swap(frame.data + 34, 2);
		frame.data[40] = frame.data[41] = 0;
		if (++count > GOOD_FRAMES)
			go_wrong(nic, &frame);
		while (!e1000e_send(nic, &frame, 1))
			;
	}
}
