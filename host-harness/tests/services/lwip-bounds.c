// SPDX-License-Identifier: BSD-2-Clause
/* Writes the last byte of one of lwIP's allocations, and then the next. */
#include <capio/lwip.h>
#include <lwip/pbuf.h>
#include <lwip/tcp.h>
#include <string.h>

static volatile char *end_of(const char *kind)
{
	if (!strcmp(kind, "received"))
		return pbuf_alloc(PBUF_RAW, 1, PBUF_POOL)->payload +
		       PBUF_POOL_BUFSIZE;
	if (!strcmp(kind, "connection"))
		return (char *)(tcp_new() + 1);
	/* The second has the block of the first. */
	pbuf_free(pbuf_alloc(PBUF_RAW, 16, PBUF_RAM));
	return pbuf_alloc(PBUF_RAW, 96, PBUF_RAM)->payload + 96;
}

int main(int argc, char **argv)
{
	volatile char *end;

	if (lwip_port_open("driver", LWIP_PORT_DEFAULT_ADDRESS))
		return EXIT_FAILURE;
	end = end_of(argv[argc - 1]);
	end[-1] = 0;
	puts("within");
	fflush(stdout);
	end[0] = 0;
}
