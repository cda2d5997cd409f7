/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The slicer's core on the host. Standard input is a manifest with the roles
 * "driver" (as in e1000e.toml), "monitor" (STATUS) and "sender" (TDT's alias).
 */
#ifndef TESTS_CORE_SUPPORT_H
#define TESTS_CORE_SUPPORT_H

#include "../check.h"
#include "fakes.h"

#include <capio/devices/e1000e.h>

extern struct capio_slicer slicer;
extern struct capio_device device;
extern struct capio_process one, other;
extern struct capio_error error;

struct slices {
	capio_cap_t caps[256];
	size_t count, room;
};

int collect(void *context, const capio_cap_t *slice);
int load(bool check_only);
void set_up_unloaded(void);
void set_up(void);
struct capio_owner *attach(struct capio_process *process, const char *role,
			   capio_cap_t *token);
struct slices map(struct capio_owner *owner, uint32_t region,
		  capio_cap_t *handle);

#endif
