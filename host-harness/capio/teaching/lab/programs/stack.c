// SPDX-License-Identifier: BSD-2-Clause
/*
 * stack NAME
 *
 * Prints a visitor's badge, in capitals. Only "root" is an administrator.
 * A badge has room for 15 characters. Cut a longer name to 15, or refuse it
 * with exit status 1.
 */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

static void copy_in_capitals(char *to, const char *from)
{
	while (*from)
		*to++ = toupper((unsigned char)*from++);
	*to = '\0';
}

int main(int argc, char **argv)
{
	int is_root;
	char badge[16];

	if (argc != 2)
		return 2;
#ifdef SOLUTION
	if (strlen(argv[1]) >= sizeof(badge))
		return 1;
#endif
	is_root = strcmp(argv[1], "root") == 0;
	copy_in_capitals(badge, argv[1]);
	printf("%s: %s\n", badge, is_root ? "administrator" : "guest");
	return 0;
}
