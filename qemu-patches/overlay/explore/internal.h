/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef EXPLORE_INTERNAL_H
#define EXPLORE_INTERNAL_H

#include "explore/watch.h"
#include "qapi/qapi-types-explore.h"

/* More than so many in one trial are a storm. */
#define STORM_INTERRUPTS 10000

/* watch.c */

/* While this is set, frames are dropped and no violation pauses the machine. */
extern bool in_trials;
/* Something other than RAM and the device may differ from the checkpoint. */
extern bool machine_disturbed;

/* With one access of that size. Returns whether it reached the watched device. */
bool access_as_cpu(hwaddr paddr, unsigned size, uint64_t *value, bool is_write);
void watch_mark_registers(void);
void watch_forget(void);
uint64_t watch_transfers(void);
bool watch_is_violated(void);
/* Also looks at the registers, and returns a copy of all that was seen. */
Observation *watch_conclude(bool check_canaries);

/* coverage.c */

void coverage_start(const void *model_code);
void coverage_pause(bool paused);
/* Counts like an edge of the model's code. */
void coverage_event(uint64_t what);
/* The trial has stored this, so a comparison with it is of interest. */
void coverage_value(uint64_t value);
uint64_t coverage_blocks_run(void);
/* Ends the trial. With @keep its news go to the two lists, and are news no more. */
void coverage_finish(bool keep, uint32List **features, uint64List **constants);

/* guest.c: these run on the CPU's thread. */

/* Set by another thread, which then kicks the CPU. */
extern bool guest_is_spinning, guest_is_overdue;

/* Lets the devices finish what they have begun. */
void settle_devices(void);
void advance_clock(int64_t nanoseconds);
/* Runs until a process waits for an event. Returns false if none comes to. */
bool run_guest(CPUState *cpu);

/* trial.c */

typedef struct TrialRun {
    uint64_t accesses, probed, cost;
    bool guest_ran, waited, stuck, has_probe, is_clean;
    Observation *observation;
} TrialRun;

bool trial_is_valid(const uint8_t *ops, size_t size);
TrialRun trial_run(CPUState *cpu, const uint8_t *ops, size_t size);

#endif
