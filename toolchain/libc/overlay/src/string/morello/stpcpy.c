// SPDX-License-Identifier: BSD-2-Clause
#include <string.h>

char *__stpcpy(char *restrict to, const char *restrict from)
{
	size_t length = strlen(from);

	return (char *)memcpy(to, from, length + 1) + length;
}
weak_alias(__stpcpy, stpcpy);
