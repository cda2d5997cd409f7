// SPDX-License-Identifier: BSD-2-Clause
/*
 * Takes a role, and does the steps of an exploit. Each is one argument:
 *
 *	write REGION OFFSET SIZE VALUE COUNT STRIDE INCREMENT
 *	read REGION OFFSET SIZE
 *	fill REGION OFFSET HEX COUNT STRIDE
 *	frames COUNT HEX
 *	wait MICROSECONDS
 *	call OPERATION ARGUMENT [REGION OFFSET]
 *	handler SLICE...
 *
 * With --serve it prints the address of a mailbox, and does each step that the
 * emulator puts there while it waits for an event.
 */
#include <capio/steps.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_WORDS 8

static char mailbox[512];

static void run(struct capio *capio, char *step)
{
	const char *word[MOST_WORDS + 1] = { 0 };
	uint64_t number[MOST_WORDS] = { 0 };
	int count = 0;

	while (count < MOST_WORDS && (word[count] = strsep(&step, " "))) {
		number[count] = strtoull(word[count], NULL, 0);
		count++;
	}
	if (!strcmp(word[0], "write") && count == 8) {
		for (uint64_t i = 0; i < number[5]; i++)
			capio_step_write(capio, word[1],
					 number[2] + i * number[6], number[3],
					 number[4] + i * number[7]);
	} else if (!strcmp(word[0], "read") && count == 4) {
		capio_step_read(capio, word[1], number[2], number[3]);
	} else if (!strcmp(word[0], "fill") && count == 6) {
		for (uint64_t i = 0; i < number[4]; i++)
			capio_step_fill(capio, word[1],
					number[2] + i * number[5], word[3]);
	} else if (!strcmp(word[0], "frames") && count == 3) {
		capio_step_frames(number[1], word[2]);
	} else if (!strcmp(word[0], "wait") && count == 2) {
		usleep(number[1]);
	} else if (!strcmp(word[0], "call") && count >= 3) {
		capio_step_call(capio, number[1], number[2], word[3],
				number[4]);
	} else if (!strcmp(word[0], "handler")) {
		capio_step_handler(capio, word + 1);
	} else {
		errx(EXIT_FAILURE, "not a step: %s", word[0]);
	}
}

__attribute__((noreturn)) static void serve(struct capio *capio)
{
	memset(mailbox, 0, sizeof(mailbox)); /* so that its pages are there */
	printf("%#zx\nserving\n", (size_t)mailbox);
	fflush(stdout);
	for (;;) {
		__asm__ volatile("wfe" ::: "memory");
		if (mailbox[0])
			run(capio, mailbox);
		mailbox[0] = '\0';
	}
}

int main(int argc, char **argv)
{
	struct capio *capio;

	if (argc < 3)
		errx(EXIT_FAILURE,
		     "usage: capio-replay DEVICE ROLE [--serve | STEP...]");
	capio = capio_steps_begin(argv[1], argv[2], argv + argc);
	if (argc == 4 && !strcmp(argv[3], "--serve"))
		serve(capio);
	for (int i = 3; i < argc; i++)
		run(capio, argv[i]);
	capio_steps_end();
	return 0;
}
