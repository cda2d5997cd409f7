// SPDX-License-Identifier: BSD-2-Clause
/*
 * Copies blocks within a namespace, through this process's memory. Each step is
 * one argument:
 *
 *	FROM:TO:COUNT	read COUNT blocks at FROM, and write them at TO
 *	stop		stop until SIGCONT, with the role still held
 *	again		go back to the first step
 */
#include <capio/nvme.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_USAGE 2

static void copy(struct nvme *disk, const char *step)
{
	size_t from, to, count;
	void *data;
	int end = 0;

	if (sscanf(step, "%zu:%zu:%zu%n", &from, &to, &count, &end) != 3 ||
	    step[end] || step[strspn(step, "0123456789:")])
		errx(EXIT_USAGE, "%s is not FROM:TO:COUNT, stop or again",
		     step);
	data = reallocarray(NULL, count ?: 1, NVME_BLOCK_SIZE);
	if (!data)
		err(EXIT_FAILURE, "%s", step);
	if (nvme_read(disk, from, count, data) ||
	    nvme_write(disk, to, count, data))
		errx(EXIT_FAILURE, "%s", capio_error());
	free(data);
}

int main(int argc, char **argv)
{
	struct nvme *disk;

	if (argc < 3)
		errx(EXIT_USAGE, "usage: nvme-copy ROLE STEP...");
	disk = nvme_open(argv[1]);
	if (!disk)
		errx(EXIT_FAILURE, "%s", capio_error());

	for (int i = 2; i < argc; i++) {
		if (!strcmp(argv[i], "stop"))
			raise(SIGSTOP);
		else if (!strcmp(argv[i], "again"))
			i = 1;
		else
			copy(disk, argv[i]);
	}
	/* The exit gives the role up. */
	return EXIT_SUCCESS;
}
