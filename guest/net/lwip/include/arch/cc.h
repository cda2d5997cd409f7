/* SPDX-License-Identifier: BSD-2-Clause */
/* What lwIP asks of the compiler and the C library. */
#ifndef CAPIO_LWIP_ARCH_CC_H
#define CAPIO_LWIP_ARCH_CC_H

#include <arpa/inet.h>
#include <capio/capio.h>
#include <stdint.h>
#include <stdlib.h>

#define LWIP_ERRNO_STDINCLUDE 1
#define LWIP_RAND()	      ((uint32_t)random())

/* lwIP's own goes through ptrdiff_t, which has no room for a capability. */
#define LWIP_CONST_CAST(type, value) ((type)(uintptr_t)(value))

#define LWIP_DONT_PROVIDE_BYTEORDER_FUNCTIONS
#define lwip_htons(x) __builtin_bswap16(x)
#define lwip_htonl(x) __builtin_bswap32(x)

/* The card's offloads need descriptor fields that a safe manifest withholds. */
#define LWIP_CHKSUM capio_checksum

void *port_malloc(size_t size);
void port_free(void *memory);
uint32_t port_initial_sequence(void);

#endif
