// SPDX-License-Identifier: BSD-2-Clause
/*
 * Fills all but some of the free memory with a word of 8 letters, and sleeps.
 * Without SPARE_BYTES it fills one page, and prints its physical address.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define PAGE_SIZE  4096
#define FRAME_MASK ((UINT64_C(1) << 55) - 1)

static size_t free_memory(size_t spare)
{
	struct sysinfo system;
	size_t size;

	if (sysinfo(&system))
		err(EXIT_FAILURE, "sysinfo");
	size = system.freeram * system.mem_unit;
	if (size <= spare)
		errx(EXIT_FAILURE, "only %zu bytes are free", size);
	return size - spare;
}

static uint64_t physical_address(const void *page)
{
	int pagemap = open("/proc/self/pagemap", O_RDONLY);
	uint64_t entry;

	if (pread(pagemap, &entry, sizeof(entry),
		  (size_t)page / PAGE_SIZE * sizeof(entry)) != sizeof(entry))
		err(EXIT_FAILURE, "pagemap");
	return (entry & FRAME_MASK) * PAGE_SIZE;
}

int main(int argc, char **argv)
{
	uint64_t word, *memory;
	size_t size;

	if (argc < 2 || argc > 3 || strlen(argv[1]) != sizeof(word))
		errx(EXIT_FAILURE, "usage: hold-canaries WORD [SPARE_BYTES]");
	memcpy(&word, argv[1], sizeof(word));
	size = argc == 3 ? free_memory(strtoul(argv[2], NULL, 0)) : PAGE_SIZE;

	memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	for (size_t i = 0; i < size / sizeof(word); i++)
		memory[i] = word;
	if (argc == 2)
		printf("%#" PRIx64 "\n", physical_address(memory));
	puts("ready");
	fflush(stdout);
	for (;;)
		pause();
}
