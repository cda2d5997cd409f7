/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A manifest inside the kernel, and the facts about a device that bound it. */
#ifndef CAPIO_CORE_MANIFEST_H
#define CAPIO_CORE_MANIFEST_H

#include "port.h"

#define CAPIO_MAX_BLOB_SIZE (4u << 20)
#define CAPIO_MAX_DMA_SIZE  (4u << 20)

/* A device may widen an access to part of a register's dword. */
#define CAPIO_MMIO_WORD 4

enum capio_region_kind {
	CAPIO_REGION_MMIO,
	CAPIO_REGION_DMA,
};

/* The device treats @size bytes at @offset as those at @target. */
struct capio_alias {
	uint32_t offset;
	uint32_t size;
	uint32_t target;
};

/* Generated from the device's map, and compiled into its stub. */
struct capio_region_spec {
	const char *name;
	enum capio_region_kind kind;
	uint32_t entry_size; /* a BAR is one entry */
	uint32_t entries_multiple_of;
	const char *entries_at_least; /* another region's name, or NULL */
	uint32_t alias_count;
	const struct capio_alias *aliases;
};

struct capio_manifest_slice {
	struct capio_slice_info info;
	uint32_t role;
	/* enum capio_access, of the role's interrupt handler */
	uint32_t handler;
};

struct capio_manifest_region {
	char name[CAPIO_NAME_SIZE];
	uint32_t size;
	uint32_t padding;
};

struct capio_manifest {
	char device[CAPIO_NAME_SIZE];
	enum capio_mapping mapping;
	bool iommu; /* it is safe only if one confines the device */
	uint32_t region_count;
	uint32_t role_count;
	uint32_t slice_count;
	struct capio_manifest_region regions[CAPIO_MAX_REGIONS];
	char roles[CAPIO_MAX_ROLES][CAPIO_NAME_SIZE];
	uint32_t users[CAPIO_MAX_ROLES]; /* of each role, or CAPIO_ANY_USER */
	struct capio_manifest_slice slices[];
};

#define capio_for_each_slice(slice, manifest)                               \
	for (const struct capio_manifest_slice *slice = (manifest)->slices; \
	     slice < (manifest)->slices + (manifest)->slice_count; slice++)

struct capio_error {
	char text[CAPIO_ERROR_SIZE];
};

/* Records why a manifest is refused, and returns -EINVAL. */
__attribute__((format(printf, 2, 3))) int capio_refuse(
	struct capio_error *error, const char *format, ...);

/*
 * Reads a blob of any content. In the result every name is well formed and
 * every index in range. The caller frees it with capio_port_free().
 */
int capio_manifest_parse(const void *blob, size_t size,
			 struct capio_manifest **manifest,
			 struct capio_error *error);

/* Checks a parsed manifest against the regions that the stub really has. */
int capio_manifest_validate(const struct capio_manifest *manifest,
			    const struct capio_region_spec *specs,
			    uint32_t spec_count, struct capio_error *error);

/* What a capability's base and @size must be multiples of to be exact. */
uint32_t capio_bounds_alignment(uint32_t size);

/* The offset that @offset is an alias of, or itself. */
uint32_t capio_resolve_alias(const struct capio_region_spec *spec,
			     uint32_t offset);

#endif
