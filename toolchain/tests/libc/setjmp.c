// SPDX-License-Identifier: BSD-2-Clause
/* A jump restores the stack and the registers with their tags. */
#include <setjmp.h>
#include <stdlib.h>
#include "capabilities.h"

static jmp_buf place;
static sigjmp_buf masked_place;

static __attribute__((noinline)) void descend(int depth)
{
	volatile char frame[100 + depth];

	frame[0] = 0;
	if (depth == OPAQUE(0))
		longjmp(place, 0);
	if (depth > 0)
		descend(depth - 1);
	frame[1] = 0;
}

static __attribute__((noinline)) int jump(void)
{
	switch (setjmp(place)) {
	case 0:
		descend(5);
		return 0;
	case 1:
		return 1;
	}
	return 2;
}

static void escape(int number)
{
	siglongjmp(masked_place, number);
}

int main(void)
{
	char *a = malloc(1), *b = malloc(2), *c = malloc(3);
	double x = OPAQUE(1.5), y = OPAQUE(2.5);
	static volatile int escapes;

	CHECK_EQUAL(jump(), 1);
	CHECK(cheri_tag_get(a) && cheri_tag_get(b) && cheri_tag_get(c));
	CHECK(cheri_length_get(a) + cheri_length_get(b) + cheri_length_get(c) ==
		      6 &&
	      x + y == 4);

	/* The second signal comes only if the first jump restored the mask. */
	signal(SIGUSR1, escape);
	if (sigsetjmp(masked_place, 1))
		escapes++;
	if (escapes < 2)
		raise(SIGUSR1);
	CHECK_EQUAL(escapes, 2);
}
