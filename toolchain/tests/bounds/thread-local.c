// SPDX-License-Identifier: BSD-2-Clause
#include <pthread.h>

#include "bounds.h"

static _Thread_local char zeroed[13];
_Thread_local int initialised[3] = { 1, 2, 3 };
static _Thread_local char large[70001];

static void *check(void *other)
{
	CHECK_BOUNDS_OF(zeroed, 13);
	CHECK_BOUNDS_OF(initialised, 12);
	CHECK_BOUNDS_OF(large, 70001);
	CHECK(!overlap(large, zeroed) && !overlap(large, other));
	return NULL;
}

int main(void)
{
	pthread_t thread;

	check(initialised);
	CHECK(!pthread_create(&thread, NULL, check, large));
	CHECK(!pthread_join(thread, NULL));
	zeroed[OPAQUE(13)] = 1; // FAULT: bounds
}
