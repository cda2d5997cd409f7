// SPDX-License-Identifier: BSD-2-Clause
#include <string.h>
#include "words.h"

size_t strlen(const char *s)
{
	return (const char *)scan((const void *)s, 0, 0) - s;
}
