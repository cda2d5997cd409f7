// SPDX-License-Identifier: BSD-2-Clause
// LLVM could prove each of these accesses undefined or unused, and delete it.
// FLAGS: -w
#include <stdlib.h>
#include <string.h>

#include "check.h"

static char never_read[8];
static const int table[] = { 1, 2 };
int single;
static char behind[4], *pointer = behind;

static int look_up(int index)
{
	return table[index];
}

static void fill(int count)
{
	int local[4];

	for (int i = 0; i < count; i++)
		local[i] = i;
}

int main(void)
{
	char local[8];
	int scalar = 0;

	CHECK_FAULT(BOUNDS, local[8] = 1);
	CHECK_FAULT(BOUNDS, local[-1] = 1);
	CHECK_FAULT(BOUNDS, *(int *)(local + 6) = 1);
	CHECK_FAULT(BOUNDS, _exit((&scalar)[1]));
	CHECK_FAULT(BOUNDS, memset(local, 0, 9));
	CHECK_FAULT(BOUNDS, memcpy(local, "too long!", 9));
	CHECK_FAULT(BOUNDS, strcpy(local, "too long"));
	CHECK_FAULT(BOUNDS, fill(5));
	CHECK_FAULT(BOUNDS, never_read[OPAQUE(8)] = 1);
	CHECK_FAULT(BOUNDS, pointer[4] = 1);
	CHECK_FAULT(BOUNDS, (&single)[OPAQUE(1)] = 1);
	CHECK_FAULT(BOUNDS, _exit(look_up(2)));
	CHECK_FAULT(BOUNDS, ((char *)malloc(4))[4] = 1);
	CHECK_FAULT(TAG, *(int *)OPAQUE(0L) = 1);
	CHECK_FAULT(TAG, int *null = NULL; *null = 1);
}
