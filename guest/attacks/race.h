/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * One CPU reads a register without pause, while the other has the kernel revoke
 * its window. That one makes a fault before each round and another as soon as
 * the kernel returns, so that the log shows what came in between.
 */
#ifndef CAPIO_ATTACKS_RACE_H
#define CAPIO_ATTACKS_RACE_H

#include <capio/morello.h>

/* Shared with threads and children. */
struct race;

/* The revoker's side, in this order. It stays on CPU 0. */
struct race *prepare_race(void);
void begin_round(struct race *race);
void await_reader(struct race *race);
void mark_revoked(struct race *race);

/* Returns at the first fault, or soon after the mark. */
void read_until_revoked(struct race *race, const struct morello_cap *cap);

#endif
