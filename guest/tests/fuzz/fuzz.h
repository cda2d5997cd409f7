/* SPDX-License-Identifier: BSD-2-Clause */
/* What the fuzzer's families of steps share. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <capio/capio.h>

#include "../../attacks/sweep/attempt.h"
#include "rng.h"
#include "tally.h"

/*
 * The role. Requests that succeed update its slots in place, and those that
 * revoke leave them as they were, so its capabilities are now and then stale.
 */
extern struct capio *card;

/*
 * The log does not say whose an access to the BAR was. So the fuzzer marks the
 * stretches in which it only waits for requests that the stub serves, with a
 * blocked load from one of these addresses. capio/stress/watch.py has them too.
 */
enum turn {
	TURN_OF_USER = 0x10,
	TURN_OF_STUB = 0x20,
};

void begin_turn(enum turn turn);

/* requests.c */
void requests_init(void);
void step_request(void);
/* Attaches or maps, if something is missing. Returns whether it did. */
bool step_recover(void);

/* capabilities.c */
void step_capability(void);
/* One of the role's slices, or whatever the operations have made. */
const struct morello_cap *granted_capability(void);
const struct morello_cap *mangled_capability(void);

/* accesses.c */
void step_access(void);
/* A store there would only wreck the fuzzer. */
bool is_own_memory(uint64_t address, unsigned int size);

/* queues.c */
void queues_init(char **words);
void step_queue(void);
/* Arguments that a call of the stub might take. */
const struct morello_cap *some_buffer(void);
uint32_t some_entry(void);

#endif
