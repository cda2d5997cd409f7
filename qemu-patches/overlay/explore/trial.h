/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The file of trials-run. All numbers are little-endian.
 *
 * It starts with a uint32_t in which the emulator keeps the index of the trial
 * that is running. Then comes each trial: its size as a uint32_t, and its
 * operations.
 */
#ifndef EXPLORE_TRIAL_H
#define EXPLORE_TRIAL_H

typedef enum TrialOpKind {
    TRIAL_STORE, /* @value, which grows by @increment each time */
    TRIAL_LOAD,
    TRIAL_COPY,  /* data to RAM */
    TRIAL_FRAME, /* data to the network card */
    TRIAL_WAIT,  /* for @value nanoseconds */
    /*
     * Copy data to a virtual address of the process that waits, and run the
     * guest. From here on it also runs to take its interrupts.
     */
    TRIAL_GUEST,
    /*
     * The trial is judged here. The operations that follow must make the device
     * begin at least @value transfers.
     */
    TRIAL_PROBE,
    TRIAL_OP_KINDS,
} TrialOpKind;

/* It is done @count times, @stride bytes apart. @size bytes of data may follow. */
typedef struct TrialOp {
    uint32_t kind, size, count, stride;
    uint64_t address, value, increment;
} TrialOp;

#endif
