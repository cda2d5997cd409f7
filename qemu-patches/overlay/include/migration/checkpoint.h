/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A checkpoint in memory, to which the machine goes back in place.
 */
#ifndef MIGRATION_CHECKPOINT_H
#define MIGRATION_CHECKPOINT_H

/*
 * Whether the present reset or load of device state is part of a rewind. That
 * looks after RAM and translated code by itself.
 */
bool checkpoint_is_rewinding(void);

/* checkpoint-ram.c */
typedef struct RamCheckpoint RamCheckpoint;

/* Copy RAM and its tags, and log writes from now on. The machine is stopped. */
RamCheckpoint *ram_checkpoint_new(Error **errp);
void ram_checkpoint_free(RamCheckpoint *ram);

/* Whether the machine still has the blocks of RAM that were copied. */
bool ram_checkpoint_fits(const RamCheckpoint *ram);

/* Put back each page that has been written to, and return how many. */
uint64_t ram_checkpoint_restore(RamCheckpoint *ram);

#endif
