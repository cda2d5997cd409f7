/* SPDX-License-Identifier: BSD-2-Clause */
/* A fuzzer for the slicer's manifest parser, which runs on the host. */
#ifndef TESTS_PARSER_H
#define TESTS_PARSER_H

#include "../fuzz/rng.h"
#include "../check.h"
#include "../core/fakes.h"

#define BLOB_ROOM 8192

struct blob {
	size_t size;
	uint8_t bytes[BLOB_ROOM];
};

/* Makes a few changes to a blob that the parser accepts. */
void mutate(struct blob *blob);

/* Ends the program unless an accepted manifest keeps every rule, and maps. */
void check_invariants(const struct capio_manifest *manifest);
void check_mappable(struct capio_device *device);

#endif
