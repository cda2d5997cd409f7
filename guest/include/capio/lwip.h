/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * lwIP on any driver of <capio/net.h>. Open the port, use lwIP's raw API, and poll:
 *
 *	for (;;)
 *		if (lwip_port_due())
 *			lwip_port_poll();
 *		else
 *			capio_relax();
 *
 * Only opening makes system calls. One thread at a time may be in the port or
 * in lwIP, but any may call lwip_port_due() and lwip_port_now().
 */
#ifndef CAPIO_LWIP_H
#define CAPIO_LWIP_H

#include <capio/net.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LWIP_PORT_DEFAULT_ADDRESS "10.0.2.15"

/*
 * @address is on a /24 whose router is host 2, as in QEMU's user network.
 * Errors are reported as in libcapio.
 */
int lwip_port_open(const char *role, const char *address);

/* The interface's address, in network order. */
uint32_t lwip_port_address(void);

/* Whether a poll has work to do. */
bool lwip_port_due(void);

/* Gives lwIP the frames that have come, runs its timers, and flushes. */
void lwip_port_poll(void);

/* Hands the card what lwIP has sent since the last poll. */
void lwip_port_flush(void);

/* Whether lwIP's next frame would be refused, because the card lags. */
bool lwip_port_congested(void);

/* Milliseconds since some fixed moment. */
uint64_t lwip_port_now(void);

/* Prints the counters as one line of NAME=NUMBER. */
void lwip_port_report(FILE *to);

#ifdef __cplusplus
}
#endif

#endif
