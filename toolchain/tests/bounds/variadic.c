// SPDX-License-Identifier: BSD-2-Clause
#include <stdarg.h>

#include "bounds.h"

static long sum(int count, ...)
{
	va_list list;
	long total = 0;

	va_start(list, count);
	while (count--)
		total += va_arg(list, long); // FAULT: bounds
	va_end(list);
	return total;
}

static void overwrite(int unused, ...)
{
	va_list list;

	va_start(list, unused);
	*(long *)list = 0;
	va_end(list);
}

int main(void)
{
	CHECK_FAULT(PERMISSION, overwrite(0, 1L));
	CHECK_EQUAL(sum(4, 1L, 2L, 3L, 4L), 10);
	CHECK_FAULT(TAG, OPAQUE(sum(1)));
	/* The longer call above has left its arguments in the frame. */
	return sum(3, 1L, 2L);
}
