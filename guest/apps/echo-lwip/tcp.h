/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef ECHO_LWIP_TCP_H
#define ECHO_LWIP_TCP_H

#include <stdbool.h>
#include <stdint.h>

bool echo_tcp(uint16_t port);

#endif
