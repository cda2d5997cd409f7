// SPDX-License-Identifier: BSD-2-Clause
#include <capio/capio.h>

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[2 * CAPIO_ERROR_SIZE];

const char *capio_error(void)
{
	return message;
}

int capio_fail(int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	errno = error;
	return -1;
}
