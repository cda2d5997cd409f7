/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the slicer's core, its OS binding and user programs all agree on. */
#ifndef CAPIO_TYPES_H
#define CAPIO_TYPES_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#endif

/* Names are NUL-terminated, and match in any letter case. */
#define CAPIO_NAME_SIZE	  32
#define CAPIO_MAX_REGIONS 16
#define CAPIO_MAX_ROLES	  32
#define CAPIO_MAX_SLICES  65536
#define CAPIO_ERROR_SIZE  192

/*
 * Limits of delegation: for one process, and for all together. Beyond the latter
 * one more process's worth is reserved for those that hold a role.
 */
#define CAPIO_MAX_GRANTS     16384
#define CAPIO_MAX_ALL_GRANTS 65536
#define CAPIO_MAX_MEMORY     (8u << 20)
#define CAPIO_MAX_ALL_MEMORY (32u << 20)
/* The most memory that one request creates. */
#define CAPIO_MAX_MEMORY_PIECE (4u << 20)

enum capio_access {
	CAPIO_ACCESS_KERNEL,
	CAPIO_ACCESS_RO,
	CAPIO_ACCESS_RW,
};

enum capio_mapping {
	/* Windows lie outside DDC: slices are the only way in. */
	CAPIO_MAPPING_SLICES,
	/* The control: whole regions are ordinary, writable mappings. */
	CAPIO_MAPPING_PAGES,
};

/* One [[slice]] of a manifest: @count capabilities, @stride bytes apart. */
struct capio_slice_info {
	char name[CAPIO_NAME_SIZE];
	uint32_t region; /* index into the device's regions */
	uint32_t offset;
	uint32_t size;
	uint32_t count;
	uint32_t stride;
	uint32_t access; /* enum capio_access */
};

struct capio_region_info {
	char name[CAPIO_NAME_SIZE];
	uint32_t size;
	uint32_t capabilities; /* how many the role gets by mapping it */
};

#endif
