/* SPDX-License-Identifier: GPL-2.0-only */
/* How a stub offers its device's interrupt to a driver's handler. */
#ifndef CAPIO_LINUX_INTERRUPT_H
#define CAPIO_LINUX_INTERRUPT_H

#include "../core/slicer.h"

/* A device that offers one points at this. */
struct capio_interrupt {
	/* Level-triggered, so that nothing is lost while it is masked. */
	unsigned int irq;
	/*
	 * Lets the device raise it for @owner's part of the device, or returns
	 * -EACCES if no such part can. The slicer's lock is held over both.
	 */
	int (*enable)(struct capio_owner *owner);
	void (*disable)(struct capio_owner *owner);
	struct capio_listener *listener; /* the slicer's own */
};

/* Ends @owner's handler, if it has one. Call it before quieting the device. */
void capio_interrupt_release(struct capio_owner *owner);

#endif
