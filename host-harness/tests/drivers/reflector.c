// SPDX-License-Identifier: BSD-2-Clause
/* Reflects datagrams, ignores SIGTERM, and goes wrong as a macro says. */
#include <capio/devices/e1000e.h>
#include <capio/e1000e.h>
#include <capio/test.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/stat.h>

#ifndef ROLE
#define ROLE "driver"
#endif

#ifndef GOOD_FRAMES
#define GOOD_FRAMES 20
#endif

/* With BAD_STARTS, it goes wrong only under kill-driver's first 20 cycles. */
static bool is_bad_start(void)
{
#ifdef BAD_STARTS
	char path[32];
	int start = 0;

	do
		snprintf(path, sizeof(path), "/tmp/start%d", ++start);
	while (mkdir(path, 0777) && start < 12);
	return start > 2 && start < 12;
#else
	return true;
#endif
}

#if defined(CATCHES) || defined(CATCHES_BEFORE_READY)
static sigjmp_buf recovery;

static void recover(int number)
{
	siglongjmp(recovery, number);
}
#endif

#ifdef THREAD_SLEEPS
static void *sleep_on(void *unused)
{
	pause();
	return unused;
}
#endif

static void swap(uint8_t *fields, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		uint8_t first = fields[i];

		fields[i] = fields[size + i];
		fields[size + i] = first;
	}
}

static void reflect(struct capio_frame *frame)
{
	swap(frame->data, 6);
	swap(frame->data + 26, 4);
	swap(frame->data + 34, 2);
	frame->data[40] = frame->data[41] = 0;
}

static void go_wrong(struct e1000e *nic, struct capio_frame *frame)
{
	const struct capio_slice *tail = capio_slice(e1000e_capio(nic), "TDT");

	(void)tail, (void)frame;
#if defined(WRONG_BYTE)
	frame->data[42] ^= 1;
#elif defined(CRASH) || defined(CRASH_AT_ONCE)
	morello_store32(tail->caps, 4, 0); /* past the slice */
#elif defined(CATCHES) || defined(CATCHES_BEFORE_READY)
	signal(SIGSEGV, recover);
	if (!sigsetjmp(recovery, 1))
		morello_store32(tail->caps, 4, 1);
#elif defined(CHILD_CRASHES)
	if (!fork())
		morello_store32(tail->caps, 4, 2);
#elif defined(LOSES)
	while (!e1000e_receive(nic, frame, 1))
		;
	reflect(frame);
#elif defined(REPEATS)
	e1000e_send(nic, frame, 1);
#elif defined(HANG)
	pause();
#endif
}

int main(int argc, char **argv)
{
	struct e1000e *nic = e1000e_open_sender(ROLE);
	bool is_bad = is_bad_start();
	struct capio_frame frame;

	if (!nic || argc != 1 || !argv[0])
		return 1;
#ifndef ONLY_SENDS
	e1000e_close(nic);
	nic = e1000e_open(ROLE);
#endif
	signal(SIGTERM, SIG_IGN);
#ifdef CATCHES_BEFORE_READY
	go_wrong(nic, &frame);
	is_bad = false;
#endif
#ifdef THREAD_SLEEPS
	pthread_create(&(pthread_t){ 0 }, NULL, sleep_on, NULL);
#endif
#ifdef CHILD_ROLE
	int claimed[2];

	if (pipe(claimed))
		return 1;
	if (!fork()) {
		if (capio_open("e1000e", CHILD_ROLE))
			close(claimed[1]);
		pause();
	}
	close(claimed[1]);
	if (read(claimed[0], &frame, 1))
		return 1;
#endif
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
		reflect(&frame);
		if (count++ == GOOD_FRAMES && is_bad)
			go_wrong(nic, &frame);
		while (!e1000e_send(nic, &frame, 1))
			;
	}
}
