// SPDX-License-Identifier: BSD-2-Clause
/* qsort() sorts any size of element, keeps tags, and is never quadratic. */
#include <stdlib.h>
#include <string.h>
#include "capabilities.h"

#define N 1500

static int values[N], settled, candidate, comparisons;

static int by_bytes(const void *a, const void *b, void *size)
{
	return memcmp(a, b, *(size_t *)size);
}

static int by_target(const void *a, const void *b)
{
	return **(int *const *)a - **(int *const *)b;
}

static int at_random(const void *a, const void *b)
{
	return rand() % 3 - 1;
}

/* McIlroy's adversary, which settles each value so as to make the pivot small. */
static int adversary(const void *a, const void *b)
{
	int x = *(const int *)a, y = *(const int *)b;

	comparisons++;
	if (values[x] == N && values[y] == N)
		values[x == candidate ? x : y] = settled++;
	if (values[x] == N || values[y] == N)
		candidate = values[x] == N ? x : y;
	return values[x] - values[y];
}

static void sort_bytes(size_t count, size_t size)
{
	unsigned char *p = malloc(count * size);
	long sum = 0;

	for (size_t i = 0; i < count * size; i++)
		sum += p[i] = rand() % 7;
	qsort_r(p, count, size, by_bytes, &size);
	for (size_t i = 1; i < count; i++)
		CHECK(memcmp(p + (i - 1) * size, p + i * size, size) <= 0);
	for (size_t i = 0; i < count * size; i++)
		sum -= p[i];
	CHECK_EQUAL(sum, 0);
	free(p);
}

int main(void)
{
	static int *pointers[N], indices[N];

	for (size_t size = 1; size <= 48; size += size < 4 ? 1 : 4)
		for (size_t count = 0; count < 300; count += 1 + count / 2)
			sort_bytes(count, size);

	for (int i = 0; i < N; i++) {
		values[i] = i * 7 % N;
		pointers[i] = &values[i];
	}
	qsort(pointers, N, sizeof(*pointers), at_random);
	qsort(pointers, N, sizeof(*pointers), by_target);
	for (int i = 0; i < N; i++) {
		CHECK_EQUAL(*pointers[i], i);
		indices[i] = i;
	}

	for (int i = 0; i < N; i++)
		values[i] = N;
	qsort(indices, N, sizeof(*indices), adversary);
	for (int i = 1; i < N; i++)
		CHECK(values[indices[i - 1]] <= values[indices[i]]);
	CHECK(comparisons < 50 * N);
}
