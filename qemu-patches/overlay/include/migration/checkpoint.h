/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A checkpoint in memory, to which the machine goes back in place.
 */
#ifndef MIGRATION_CHECKPOINT_H
#define MIGRATION_CHECKPOINT_H

#include "qapi/qapi-types-checkpoint.h"

/*
 * Whether the present reset or load of device state is part of a rewind. That
 * looks after RAM and translated code by itself.
 */
bool checkpoint_is_rewinding(void);

/*
 * For trials, which cannot start another emulator: these go back to the last
 * checkpoint, and overwrite any residue. They return whether that worked.
 */
bool checkpoint_restore_machine(void);

/* One device, which is quicker if only it and RAM have changed. */
typedef struct DeviceCheckpoint DeviceCheckpoint;
DeviceCheckpoint *checkpoint_of_device(DeviceState *device);
bool checkpoint_restore_device(const DeviceCheckpoint *part);

/* checkpoint-residue.c: the memory of each PCI device, by the device. */
GHashTable *checkpoint_copy_models(void);

/* The devices whose memory differs from that. */
ResidueList *checkpoint_find_residue(GHashTable *copies);

/* Put back each word that differs, unless it may be a pointer. */
void checkpoint_erase_residue(GHashTable *copies);

/* checkpoint-ram.c */
typedef struct RamCheckpoint RamCheckpoint;

/*
 * Keep RAM and its tags, on top of @earlier or of nothing, and log writes from
 * now on. The machine is stopped.
 */
RamCheckpoint *ram_checkpoint_push(RamCheckpoint *earlier, Error **errp);

/* Free the latest, and return the one before it. */
RamCheckpoint *ram_checkpoint_pop(RamCheckpoint *ram);

/* Whether the machine still has the blocks of RAM that were copied. */
bool ram_checkpoint_fits(const RamCheckpoint *ram);

/* Put back each page that has been written to, and return how many. */
uint64_t ram_checkpoint_restore(RamCheckpoint *ram);

#endif
