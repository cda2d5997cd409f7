/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef LIBCAPIO_ATTACHED_H
#define LIBCAPIO_ATTACHED_H

#include <capio/capio.h>

/* The role that this process claimed last, while it holds it. */
extern struct capio *_Atomic capio_last_attached;

#endif
