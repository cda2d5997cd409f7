/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What the application in a compartment sees. Build one with
 *
 *	capio cc -nostdlib -static-pie -Tapplication.ld app.c -o app
 *
 * It has no C library but memcpy(), memmove(), memset() and memcmp(), and of
 * libcapio only what is inline, and what copies, zeroes or sums bytes.
 */
#ifndef CAPIO_APPLICATION_H
#define CAPIO_APPLICATION_H

#ifdef __CHERI_PURE_CAPABILITY__
#error "compartments are for hybrid code: compile without -mabi=purecap"
#endif

#include <capio/capio.h>
#include <capio/packet.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * The application defines this, and the driver calls it. Static data lasts from
 * one call to the next.
 *
 * Of the CAPIO_MAX_LOANS slots, those that the driver did not fill are null. Use
 * a loan where it lies, with offsets: to store it elsewhere, as morello_copy()
 * and morello_derive() do, is a permission fault.
 */
uint64_t capio_main(uint64_t argument, const struct morello_cap *loans);

/* Calls the driver's service. @packet is NULL, a loan, or from capio_packet(). */
int64_t capio_ask(uint64_t operation, uint64_t argument,
		  const struct morello_cap *packet);

#ifdef __cplusplus
}
#endif

#endif
