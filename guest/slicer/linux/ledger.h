/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CAPIO_LINUX_LEDGER_H
#define CAPIO_LINUX_LEDGER_H

#include "../core/delegation.h"

/* Guarded by capio_mutex. */
extern struct capio_ledger capio_ledger;

#endif
