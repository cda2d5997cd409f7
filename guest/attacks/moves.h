/* SPDX-License-Identifier: BSD-2-Clause */
/* What the attacks on movable buffers share, those of packs too. */
#ifndef CAPIO_ATTACKS_MOVES_H
#define CAPIO_ATTACKS_MOVES_H

#include <capio/attack.h>
#include <capio/buffer.h>

#define GUARD_NAME "guard"

/* The attacker's. new_buffer() joins, if that is still to do. */
extern struct capio_buffers *membership;

uint32_t id_of(const char *name);
struct capio_message new_buffer(void);
const struct morello_cap *bytes_of(const struct capio_message *message);
/* The guard checks the target's value, and is to use its complement. */
void send_request(const struct target *target, struct capio_message *request);

#endif
