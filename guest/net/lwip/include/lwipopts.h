/* SPDX-License-Identifier: BSD-2-Clause */
/* Where we depart from lwIP's defaults. See docs/reference/network-stack.md. */
#ifndef CAPIO_LWIPOPTS_H
#define CAPIO_LWIPOPTS_H

/* lwIP's core alone, entered by one thread at a time. */
#define NO_SYS		     1
#define SYS_LIGHTWEIGHT_PROT 0
#define LWIP_NETCONN	     0
#define LWIP_SOCKET	     0
#define LWIP_SINGLE_NETIF    1
#define LWIP_NOASSERT	     1

/* A pool buffer is the driver's struct capio_frame, and is received into. */
#define MEM_ALIGNMENT	  16
#define PBUF_POOL_BUFSIZE 2064
#define PBUF_POOL_SIZE	  256

/*
 * What we send is bounded for each connection and not in all, so that peers
 * which stop reading cannot starve the rest.
 */
#define MEM_CUSTOM_ALLOCATOR 1
#define MEM_CUSTOM_MALLOC    port_malloc
#define MEM_CUSTOM_CALLOC    calloc
#define MEM_CUSTOM_FREE	     port_free

#define ARP_QUEUEING	   1
#define ARP_QUEUE_LEN	   64
#define MEMP_NUM_ARP_QUEUE 128
#define ARP_TABLE_SIZE	   32

/* The card takes in every group. Without IGMP, so would lwIP. */
#define LWIP_IGMP	    1
#define MEMP_NUM_IGMP_GROUP 64
#define SO_REUSE_RXTOALL    1

/* Two datagrams of the largest size */
#define IP_REASS_MAX_PBUFS 96

#define MEMP_NUM_UDP_PCB	64
#define MEMP_NUM_TCP_PCB_LISTEN 64
#define MEMP_NUM_TCP_PCB	2048
#define MEMP_NUM_TCP_SEG	16384

#define TCP_MSS		    1460
#define TCP_WND		    (44 * TCP_MSS)
#define TCP_SND_BUF	    TCP_WND
#define TCP_SND_QUEUELEN    256
#define TCP_OOSEQ_MAX_PBUFS 64
#define LWIP_TCP_KEEPALIVE  1
#define SO_REUSE	    1

/* Delayed acknowledgements and retransmissions at about Linux's pace */
#define TCP_TMR_INTERVAL  50
#define LWIP_TCP_RTO_TIME 1000

#define LWIP_HOOK_TCP_ISN(local, local_port, remote, remote_port) \
	port_initial_sequence()

#define LWIP_STATS_LARGE 1
#define LINK_STATS	 0
#define MEM_STATS	 0

#endif
