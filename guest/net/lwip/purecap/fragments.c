// SPDX-License-Identifier: BSD-2-Clause
/*
 * lwIP links the fragments of a datagram by a pointer that it writes over each
 * one's IP header. That keeps its tag only if the header is aligned for it.
 */
#include <capio/net.h>
#include <lwip/ip4_frag.h>
#include <string.h>

_Static_assert(CAPIO_MAX_FRAME + sizeof(void *) <= PBUF_POOL_BUFSIZE,
	       "a frame must have room to move");

/* ip4_input() calls this in place of ip4_reass(). */
struct pbuf *port_reassemble(struct pbuf *fragment)
{
	void *aligned = __builtin_align_up(fragment->payload, sizeof(void *));

	fragment->payload = memmove(aligned, fragment->payload, fragment->len);
	return ip4_reass(fragment);
}
