// SPDX-License-Identifier: BSD-2-Clause
/*
 * heap AUTHOR WORD...
 *
 * Prints a comment for a web page, with each <, > and & in its words escaped.
 * A comment may have any length, and a short one must take little memory.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Like stpcpy(), this returns the end of what it wrote. */
static char *escape(char *to, const char *from)
{
	for (; *from; from++) {
		if (*from == '<')
			to = stpcpy(to, "&lt;");
		else if (*from == '>')
			to = stpcpy(to, "&gt;");
		else if (*from == '&')
			to = stpcpy(to, "&amp;");
		else
			*to++ = *from;
	}
	return to;
}

int main(int argc, char **argv)
{
	char *html, *author, *end;
	size_t size = 1;

	if (argc < 3)
		return 2;
	for (int i = 2; i < argc; i++)
#ifdef SOLUTION
		size += 1 + strlen(argv[i]) * strlen("&amp;");
#else
		size += 1 + strlen(argv[i]);
#endif
	html = malloc(size);
	author = strdup(argv[1]);
	if (!html || !author)
		return 2;

	end = html;
	for (int i = 2; i < argc; i++) {
		*end++ = ' ';
		end = escape(end, argv[i]);
	}
	*end = '\0';
	printf("%s wrote:%s\n", author, html);
	return 0;
}
