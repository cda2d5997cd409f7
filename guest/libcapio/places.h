/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef LIBCAPIO_PLACES_H
#define LIBCAPIO_PLACES_H

#include <capio/capio.h>

/* Frees the slices that capio_find() has made. */
void capio_forget_views(struct capio *capio);

#endif
