// SPDX-License-Identifier: BSD-2-Clause
#include <string.h>
#include "words.h"

char *__strchrnul(const char *s, int c)
{
	return (char *)scan((const void *)s, c, 1);
}
weak_alias(__strchrnul, strchrnul);
