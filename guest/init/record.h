/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Records for the harness: one JSON object a line, on the results channel.
 *
 * The channel is a virtio-serial port, which can be open only once. Init opens
 * it, and supervisors inherit it. A record leaves in a single write, so that
 * records from several writers never interleave. Only init reads from the
 * channel: see requests.c.
 */
#ifndef CAPIO_INIT_RECORD_H
#define CAPIO_INIT_RECORD_H

#include <stddef.h>

#define RECORD_FD 3

/* The longest text that is sure to fit in one record, however it escapes. */
#define RECORD_TEXT_MAX 4096

void record_begin(const char *kind);
void record_number(const char *key, long long value);
void record_address(const char *key, unsigned long long value);
void record_addresses(const char *key, const unsigned long long *values,
		      size_t count);
/* Each byte becomes one code point, so any bytes can travel. */
void record_bytes(const char *key, const char *data, size_t size);
void record_string(const char *key, const char *text);
/* Exits on failure: a harness that hears nothing reports an error. */
void record_send(void);

/* Sends the slicer's table of regions and windows, if a slicer is loaded. */
void record_layout(void);

#endif
