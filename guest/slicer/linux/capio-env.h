/* SPDX-License-Identifier: GPL-2.0-only */
/* Linux's answer to what core/port.h asks of its environment. */
#ifndef CAPIO_ENV_H
#define CAPIO_ENV_H

#include <linux/cache.h>
#include <linux/errno.h>
#include <linux/sprintf.h>
#include <linux/stdarg.h>
#include <linux/string.h>

#include <capio/morello.h>

#define CAPIO_FIXED_AFTER_START __ro_after_init

typedef struct morello_cap capio_cap_t;

#endif
