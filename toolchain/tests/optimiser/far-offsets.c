// SPDX-License-Identifier: BSD-2-Clause
// Each address that the source computes is in bounds. Those that LLVM would
// compute on the way are so far out that they lose the tag.
#include "check.h"

enum {
	SIZE = 1 << 17,
	FAR = 1 << 24
};

static char window[SIZE];

__attribute__((noinline)) int sum_of_indices(int *p, long i, long j)
{
	return p[i + j];
}

__attribute__((noinline)) int large_constant(int *p, int i)
{
	return p[i - FAR];
}

__attribute__((noinline)) int merged(int *p, int *q, long i, long j, int first)
{
	if (first)
		return OPAQUE(1) * p[i + j];
	return OPAQUE(1) * q[j + i];
}

__attribute__((noinline)) void repeat(char *p, long from, long to, long back)
{
	for (long i = from; i < to; i++)
		p[i] = (p + i)[-back] + 1;
}

__attribute__((noinline)) void repeat_next(char *p, long from, long to,
					   long back)
{
	for (long i = from; i < to; i++)
		p[i] = (p + i - back)[1] + 2;
}

__attribute__((noinline)) void clear(int *p, long from, long to, long bias)
{
	for (long i = from; i < to; i++)
		p[i - bias] = 0;
}

/* A pointer that stepped through all rounds would start far below. */
__attribute__((noinline)) int last_rounds(int *p, long rounds, long stride)
{
	int sum = 0;

	for (long i = 0; i < rounds; i++)
		if (OPAQUE(i) >= rounds - 2)
			sum += p[(i - rounds + 2) * stride];
	return sum;
}

int main(void)
{
	int small[4] = { 10, 11, 12, 13 };

	CHECK_EQUAL(sum_of_indices(small, FAR, 1 - FAR), 11);
	CHECK_EQUAL(large_constant(small, FAR + 2), 12);
	CHECK_EQUAL(merged(small, small + 1, FAR, 2 - FAR, 0), 13);
	repeat(window, SIZE - 8, SIZE, SIZE - 8);
	CHECK_EQUAL(window[SIZE - 1], 1);
	repeat_next(window, SIZE - 8, SIZE, SIZE - 8);
	CHECK_EQUAL(window[SIZE - 1], 2);
	CHECK_EQUAL(last_rounds(small, 10000, 3), 23);
	clear(small, FAR, FAR + 3, FAR);
	CHECK(small[2] == 0 && small[3] == 13);
}
