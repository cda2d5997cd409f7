// SPDX-License-Identifier: BSD-2-Clause
#include "bounds.h"

static const int table[] = { 1, 2, 3 };
static const char *const names[] = { "one", "someone" };

static char *pointer = "text";

int main(void)
{
	CHECK_BOUNDS_OF("literal", 8);
	CHECK_BOUNDS_OF(L"wide", 20);
	CHECK_BOUNDS_OF(__func__, 5);
	CHECK_BOUNDS_OF(table, 12);
	CHECK_BOUNDS_OF(names, 32);
	CHECK_BOUNDS_OF(names[0], 4);
	CHECK_BOUNDS_OF(names[1], 8);

	CHECK_FAULT(PERMISSION, *(int *)table = 0);
	CHECK_FAULT(PERMISSION, *(const char **)names = 0);
	CHECK_FAULT(PERMISSION, pointer[0] = 0);
	CHECK_FAULT(PERMISSION, *(char *)names[1] = 0);
	*(char *)"literal" = 0; // FAULT: permission
}
