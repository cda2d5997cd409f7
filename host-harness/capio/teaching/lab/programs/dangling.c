// SPDX-License-Identifier: BSD-2-Clause
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
	char *draft = malloc(16), *author;

	free(draft);
	author = malloc(16);
	strcpy(author, "guest");
	strcpy(draft, "root");
	printf("%s wrote this\n", author);
	return 0;
}
