/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The steps of a hostile driver, as `capio explore` writes its exploits. Each
 * goes by a place, so it works whatever the manifest calls its slices. One that
 * the role was not granted does nothing, and fails with EACCES.
 *
 * See docs/guide/exploring.md.
 */
#ifndef CAPIO_STEPS_H
#define CAPIO_STEPS_H

#include <capio/capio.h>
#include <capio/interrupt-types.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Takes the role, or exits, and stops until the harness is watching. @argv has
 * the physical addresses that the harness knows, each as NAME=NUMBER.
 */
struct capio *capio_steps_begin(const char *device, const char *role,
				char **argv);
/* Stops until the harness has judged. */
void capio_steps_end(void);

/* The physical address of a region, or of the page "canary". */
uint64_t capio_step_address(const char *name);

/* One access of 1, 2, 4 or 8 bytes. The device is given time to act on it. */
int capio_step_write(struct capio *capio, const char *region, uint32_t offset,
		     size_t size, uint64_t value);
int capio_step_read(struct capio *capio, const char *region, uint32_t offset,
		    size_t size);

/* @hex has two digits for each byte. */
int capio_step_fill(struct capio *capio, const char *region, uint32_t offset,
		    const char *hex);
/* Has the harness send the card @count such frames. */
void capio_step_frames(unsigned int count, const char *hex);

/* capio_call(), with the capability for that place unless @region is NULL. */
int capio_step_call(struct capio *capio, uint32_t operation, uint32_t argument,
		    const char *region, uint32_t offset);

/* Installs a handler that acknowledges nothing. A NULL ends @slices. */
int capio_step_handler(struct capio *capio, const char **slices);

#ifdef __cplusplus
}
#endif

#endif
