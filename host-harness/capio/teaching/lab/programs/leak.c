// SPDX-License-Identifier: BSD-2-Clause
/*
 * leak LENGTH TEXT [LENGTH TEXT]...
 *
 * An echo server. Each pair is the request of another client, who gets back
 * the first LENGTH bytes of TEXT. The server keeps at most 31 bytes of a text.
 * A client who asks for more than that text has must see nobody else's data:
 * cut the reply short, or refuse with exit status 1.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void serve(char *packet, size_t length, const char *text)
{
	snprintf(packet, 32, "%s", text);
#ifdef SOLUTION
	if (length > strlen(packet))
		length = strlen(packet);
#endif
	for (size_t i = 0; i < length; i++)
		putchar(isprint((unsigned char)packet[i]) ? packet[i] : '.');
	putchar('\n');
}

int main(int argc, char **argv)
{
	char *packet = calloc(32, 1);
	char *key = strdup("KEY=swordfish");

	if (!packet || !key || argc % 2 == 0)
		return 2;
	for (int i = 1; i < argc; i += 2)
		serve(packet, strtoul(argv[i], NULL, 10), argv[i + 1]);
	return 0;
}
