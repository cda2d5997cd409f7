/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Requests of /dev/morello-probe. The argument of each is a slot's address. */
#ifndef MORELLO_PROBE_H
#define MORELLO_PROBE_H

#include <linux/ioctl.h>

/*
 * Make this file's window, over one page of scratch RAM, and return its root.
 * Its first page is writable, its second is a read-only view of the same RAM,
 * and the rest is not mapped.
 */
#define PROBE_CREATE	  _IO('m', 0)
#define PROBE_WINDOW_SIZE (4 * 4096)
#define PROBE_DESTROY	  _IO('m', 1)

/* Copy a capability into the kernel, and the last one back out. */
#define PROBE_PUT _IO('m', 2)
#define PROBE_GET _IO('m', 3)

/* Seal or unseal in place. */
#define PROBE_SEAL   _IO('m', 4)
#define PROBE_UNSEAL _IO('m', 5)
#define PROBE_OTYPE  0x7fff

/* Pass a capability through an EL1 register while timer interrupts arrive. */
#define PROBE_HOLD _IO('m', 6)

/* The argument is an object type: the result of asking for its sealer. */
#define PROBE_TRY_SEALER _IO('m', 7)

/* No argument: morello_confine(). */
#define PROBE_CONFINE _IO('m', 8)

/* The argument is a size: make a window of that size, and destroy it. */
#define PROBE_WASTE _IO('m', 9)

#endif /* MORELLO_PROBE_H */
