// SPDX-License-Identifier: BSD-2-Clause
/* Fills all but some of the free memory with a word of 8 letters, and sleeps. */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct sysinfo system;
	size_t spare, size;
	uint64_t word, *memory;

	if (argc != 3 || strlen(argv[1]) != sizeof(word))
		errx(EXIT_FAILURE, "usage: hold-canaries WORD SPARE_BYTES");
	memcpy(&word, argv[1], sizeof(word));
	spare = strtoul(argv[2], NULL, 0);
	if (sysinfo(&system))
		err(EXIT_FAILURE, "sysinfo");
	size = system.freeram * system.mem_unit;
	if (size <= spare)
		errx(EXIT_FAILURE, "only %zu bytes are free", size);
	size -= spare;

	memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	for (size_t i = 0; i < size / sizeof(word); i++)
		memory[i] = word;
	puts("ready");
	fflush(stdout);
	for (;;)
		pause();
}
