/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Exact counts of what a machine's one CPU does, with spinning left out.
 *
 * The CPU spins when it comes from a spin hint back to the same one, with no
 * exception and no device access on the way. The translator keeps that account.
 */
#ifndef SYSTEM_COUNTERS_H
#define SYSTEM_COUNTERS_H

#define COUNTERS_NO_HINT UINT64_MAX

/* Only the CPU's thread writes to this. */
typedef struct Counters {
    bool enabled;
    uint64_t instructions;
    uint64_t system_calls;
    uint64_t interrupts;
    uint64_t mmio;

    /* The last spin hint, unless something has happened since. */
    uint64_t hint_pc;
    uint64_t instructions_at_hint;
    uint64_t hint_ended_spin; /* a truth value */
} Counters;

extern Counters counters;

/* Stop the virtual clock, at this time. */
void counters_hold_clock(int64_t time);

/* Something happened that a spinning CPU does not do. @count may be null. */
static inline void counters_event(uint64_t *count)
{
    if (unlikely(counters.enabled)) {
        counters.hint_pc = COUNTERS_NO_HINT;
        if (count) {
            ++*count;
        }
    }
}

#endif
