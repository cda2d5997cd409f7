/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a stub includes. capio_defends(), capio_may_write() and
 * capio_locate_buffer() are exported too.
 */
#ifndef CAPIO_LINUX_STUB_H
#define CAPIO_LINUX_STUB_H

#include "../core/slicer.h"

/* Fails with -EPERM once the slicer is locked. */
int capio_register(struct capio_device *device);
/* Revokes and releases every owner before it returns. */
void capio_unregister(struct capio_device *device);

#endif
