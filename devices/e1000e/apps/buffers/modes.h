/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A driver process that hands UDP datagrams to its clients in movable buffers.
 *
 * A client claims a port with an empty message whose note is the port, and gets
 * that back with 0 or an errno value as its note. From then on it is sent every
 * frame for the port, and may send frames that come from it.
 */
#ifndef APPS_BUFFERS_MODES_H
#define APPS_BUFFERS_MODES_H

#include <capio/buffer.h>

#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <signal.h>

#define DRIVER_NAME "udp"

struct headers {
	struct ether_header ether;
	struct iphdr ip;
	struct udphdr udp;
} __attribute__((packed));

extern volatile sig_atomic_t stopping;

/* Exits with libcapio's reason if @failed. */
void check(bool failed);
/* Joins, and has SIGINT and SIGTERM set `stopping`. */
struct capio_buffers *join(const char *name);

void run_driver(int argc, char **argv);
void run_echo(int argc, char **argv);

#endif
