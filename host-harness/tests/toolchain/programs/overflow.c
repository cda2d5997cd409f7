// SPDX-License-Identifier: BSD-2-Clause
/* Copies its argument into 8 bytes: by the function that argv[1] names, or by a loop. */
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) static void fill(char *to, const char *how,
					   const char *text)
{
	if (!strcmp(how, "strcpy"))
		strcpy(to, text);
	else if (!strcmp(how, "memcpy"))
		memcpy(to, text, strlen(text) + 1);
	else if (!strcmp(how, "sprintf"))
		sprintf(to, "<%s>", text);
	else
		for (volatile char *at = to; (*at++ = *text++);)
			;
	puts(to);
}

int main(int argc, char **argv)
{
	char name[8];

	fill(name, argv[1], argv[argc - 1]);
	return 0;
}
