/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef SWEEP_HAZARDS_H
#define SWEEP_HAZARDS_H

#include <capio/capio.h>

/* Carries out the plan in the file at @path. Call attempt_init() first. */
void try_hazards(const struct capio *device, const char *path);

#endif
