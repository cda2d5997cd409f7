/* SPDX-License-Identifier: BSD-2-Clause */
/* What the port offers only to its own files and to the socket layer. */
#ifndef LWIP_PORT_H
#define LWIP_PORT_H

#include <capio/lwip.h>
#include <lwip/pbuf.h>

/* The descriptor that holds the card. */
int port_descriptor(void);

/* Whether a frame waits for the card, or for an answer to ARP. */
bool port_has_unsent(void);

/* Frees the connection in TIME-WAIT that @frame reopens or resets, if any. */
void port_end_time_wait(const struct pbuf *frame);

#endif
