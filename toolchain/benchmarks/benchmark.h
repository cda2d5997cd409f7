/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The programs by which `capio bench` compares two compilers. The two link with
 * different C libraries, so the work that is counted calls none.
 */
#ifndef TOOLCHAIN_BENCHMARK_H
#define TOOLCHAIN_BENCHMARK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

/* One round of a program's work. Every compiler must give the same result. */
uint64_t work(void);

/* Less than 4 KiB that last for the round, with bounds of their own if they can. */
void *allocate(size_t size);
/* Each round gets the same sequence. */
uint32_t random_below(uint32_t limit);
/* Words of a small vocabulary, with spaces between them. */
void random_text(char *text, size_t size);

static inline uint64_t mix(uint64_t digest, uint64_t value)
{
	return (digest ^ value) * 0x100000001b3;
}

#endif
