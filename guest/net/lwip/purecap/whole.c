// SPDX-License-Identifier: BSD-2-Clause
/*
 * lwIP and the port as one file, so that they are optimised as a whole. In
 * hybrid code gcc does that as it links.
 */
#include "../clock.c"
#include "../heap.c"
#include "../port.c"
#include "../time-wait.c"
#include "fragments.c"
#include "pools.c"

#include <core/def.c>
#include <core/inet_chksum.c>
#include <core/ip.c>
#include <core/ipv4/etharp.c>
#include <core/ipv4/icmp.c>
#include <core/ipv4/igmp.c>
#include <core/ipv4/ip4_addr.c>
#include <core/ipv4/ip4_frag.c>
#include <core/mem.c>
#include <core/memp.c>
#include <core/netif.c>
#include <core/pbuf.c>
#include <core/stats.c>
#include <core/tcp.c>
#include <core/tcp_in.c>
#include <core/tcp_out.c>
#include <core/timeouts.c>
#include <core/udp.c>
#include <netif/ethernet.c>

/* Two of lwIP's calls go through the port first. */
#define memp_init port_init_pools
#include <core/init.c>

#define ip4_reass port_reassemble
#include <core/ipv4/ip4.c>
