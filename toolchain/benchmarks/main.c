// SPDX-License-Identifier: BSD-2-Clause
/*
 * Prints the result of a round, and does more: as many in all as its argument
 * says, or else until it is killed. The harness counts a round from one sleep to
 * the next.
 */
#include "benchmark.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static _Alignas(16) char arena[8 << 20];
static size_t used;
static uint64_t state;

void *allocate(size_t size)
{
	void *memory = arena + used;

	used += (size + 15) & -16;
#ifdef __CHERI_PURE_CAPABILITY__
	memory = __builtin_cheri_bounds_set(memory, size);
#endif
	return memory;
}

uint32_t random_below(uint32_t limit)
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return (state >> 32) * limit >> 32;
}

void random_text(char *text, size_t size)
{
	while (size) {
		uint32_t word = random_below(random_below(4000) + 1) * 7919 + 1;

		for (; word && size > 1; word /= 26, size--)
			*text++ = 'a' + word % 26;
		*text++ = --size ? ' ' : 0;
	}
}

static uint64_t one_round(void)
{
	used = state = 0;
	return work();
}

int main(int argc, char **argv)
{
	long left = argc > 1 ? atol(argv[1]) : -1;
	uint64_t result = one_round();

	printf("%llu\n", (unsigned long long)result);
	fflush(stdout);
	while (--left) {
		usleep(1000);
		if (one_round() != result)
			return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
