/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The request of /dev/capio behind <capio/interrupt.h>. */
#ifndef CAPIO_INTERRUPT_IOCTL_H
#define CAPIO_INTERRUPT_IOCTL_H

#include <capio/interrupt-types.h>
#include <capio/ioctl.h>

/*
 * Verifies a handler, turns the device's interrupt on, and returns a descriptor.
 * The handler lasts until that is closed, or the role ends.
 *
 * Reading the descriptor gives one struct capio_wakeup. It waits, and poll()
 * does, until the handler has returned something other than 0, has used up its
 * runs, or has been stopped. It fails with EPERM in another process, and with
 * ENODEV once the role has ended.
 *
 * EPERM: @token is not the caller's live token. For these, @error says why:
 * EINVAL: the request or the program is refused. EBUSY: there is a handler.
 * EACCES: the role may not have this one. EOPNOTSUPP: the stub cannot.
 */
struct capio_handler_request {
	capio_address_t token;	 /* slot */
	capio_address_t program; /* eBPF instructions, of 8 bytes each */
	uint32_t length;	 /* in instructions */
	uint32_t slice_count;
	char slices[CAPIO_HANDLER_SLICES][CAPIO_NAME_SIZE]; /* its arguments */
	char error[CAPIO_ERROR_SIZE];			    /* out */
};

#define CAPIO_IOC_HANDLER \
	_IOWR(CAPIO_IOC_TYPE, 0x30, struct capio_handler_request)

#endif
