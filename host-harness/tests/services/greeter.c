// SPDX-License-Identifier: BSD-2-Clause
/* An ordinary server, which greets one client through stdio. */
#include <netinet/in.h>
#include <stdio.h>

int main(void)
{
	struct sockaddr_in own = { .sin_family = AF_INET,
				   .sin_port = htons(7) };
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	if (bind(listener, (struct sockaddr *)&own, sizeof(own)) ||
	    listen(listener, 1))
		return 1;
	puts("ready");
	fflush(stdout);
	return dprintf(accept(listener, NULL, NULL), "hello") < 0;
}
