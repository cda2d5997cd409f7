/* SPDX-License-Identifier: GPL-2.0-only */
/* A driver's eBPF program, bound to the capabilities that it may use. */
#ifndef CAPIO_LINUX_HANDLER_H
#define CAPIO_LINUX_HANDLER_H

#include <capio/interrupt-ioctl.h>

#include "../core/slicer.h"

struct capio_handler;

/* Needs capio_mutex. May return an ERR_PTR(), and say why in @error. */
struct capio_handler *capio_handler_create(
	const struct capio_owner *owner,
	const struct capio_handler_request *request, struct capio_error *error);
void capio_handler_destroy(struct capio_handler *handler);

/* Runs it once, in any context, and adds what came of that to @wakeup. */
void capio_handler_run(struct capio_handler *handler,
		       struct capio_wakeup *wakeup);

#endif
