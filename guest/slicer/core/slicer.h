/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The slicer's core: devices, their owners, and what each has been granted.
 * Functions that return int give 0 or a negative errno, as <capio/ioctl.h>
 * lists them.
 */
#ifndef CAPIO_CORE_SLICER_H
#define CAPIO_CORE_SLICER_H

#include "defences.h"
#include "manifest.h"

struct capio_device;
struct capio_link;
struct capio_interrupt; /* the binding's own */

struct capio_region {
	const struct capio_region_spec *spec;
	uint32_t size;
	uint32_t padding;  /* zeroed bytes that follow; never mapped */
	uint64_t physical; /* page-aligned; set by the stub's prepare() */
};

/* One region's slices, in a window of their own. */
struct capio_grant {
	struct capio_window *window; /* NULL while the region is not mapped */
	uint64_t address;
	uint64_t serial;	    /* what its handle carries */
	struct capio_link *derived; /* see delegation.h */
};

/* A window that outlived its grant, since revocation is switched off. */
struct capio_leftover {
	struct capio_leftover *next;
	struct capio_grant grant;
	uint32_t role;
	uint32_t region;
};

/* A process that holds a role. */
struct capio_owner {
	struct capio_device *device;
	struct capio_process *process;
	uint32_t role;
	uint64_t serial; /* what its token carries */
	/* Set by the claim: what it writes outlives it, as on a disk. */
	bool keeps_data;
	struct capio_grant grants[CAPIO_MAX_REGIONS];
	struct capio_link *from_reserve; /* subgrants; see delegation.h */
};

/* What a stub supplies. The slicer's lock is held over each call. */
struct capio_stub {
	const char *name;
	const struct capio_region_spec *regions;
	uint32_t region_count;

	/* Finds memory for the regions, whose sizes are now known. */
	int (*prepare)(struct capio_device *device);
	/*
	 * Ends all DMA and frees that memory, while the regions are still as
	 * prepare() saw them. The device has no owner.
	 */
	void (*unprepare)(struct capio_device *device);
	/* Starts the part of the device that @owner's role drives. */
	int (*claim)(struct capio_owner *owner);
	/* Quiets and scrubs that part. @owner's grants are gone already. */
	void (*release)(struct capio_owner *owner);
	/* A privileged operation. @buffer may be NULL. */
	int (*call)(struct capio_owner *owner, uint32_t operation,
		    uint32_t argument, const capio_cap_t *buffer,
		    uint64_t *result);
};

/* The stub embeds this, zeroed but for @stub, @interrupt and @can_confine. */
struct capio_device {
	const struct capio_stub *stub;
	struct capio_interrupt *interrupt; /* NULL if it offers none */
	bool can_confine; /* the stub has an IOMMU for it, and knows its use */
	bool confined;	  /* the stub must use it; set before prepare() */
	const char *refusal; /* a prepare() that fails may say why */
	struct capio_slicer *slicer;
	struct capio_device *next;
	struct capio_manifest *manifest; /* NULL until one is loaded */
	struct capio_region regions[CAPIO_MAX_REGIONS];
	struct capio_owner *owners[CAPIO_MAX_ROLES];
	/* Who may claim each role: the manifest's, or the first to keep data. */
	uint32_t users[CAPIO_MAX_ROLES];
	struct capio_leftover *leftovers;
	/* Subgrants that outlived their parent, since descent is switched off. */
	struct capio_link *orphans;
};

/* Starts zeroed. */
struct capio_slicer {
	struct capio_device *devices;
	uint64_t last_serial; /* serials are never used twice */
	bool locked;
};

#define capio_for_each_device(device, slicer)                         \
	for (struct capio_device *device = (slicer)->devices; device; \
	     device = device->next)

/* Whether the @size bytes at @address lie within the @length at @base. */
static inline bool capio_covers(uint64_t base, uint64_t length,
				uint64_t address, uint64_t size)
{
	return address >= base && size <= length &&
	       address - base <= length - size;
}

/* device.c: devices and their manifests */

int capio_device_add(struct capio_slicer *slicer, struct capio_device *device);
/* Detaches its owners first. */
void capio_device_remove(struct capio_device *device);
struct capio_device *capio_device_find(const struct capio_slicer *slicer,
				       const char *name);
int capio_load(struct capio_slicer *slicer, const void *blob, size_t size,
	       bool check_only, struct capio_error *error);
void capio_lock(struct capio_slicer *slicer);

/* owner.c: roles and tokens */

int capio_attach(struct capio_slicer *slicer, struct capio_process *process,
		 const char *device, const char *role, capio_cap_t *token);
/* Gives the serial number in a token or a handle, if the kernel made it. */
bool capio_unseal(const capio_cap_t *sealed, enum capio_seal kind,
		  uint64_t *serial);
/* Returns NULL unless @token is live, and was given to @process. */
struct capio_owner *capio_authenticate(const struct capio_slicer *slicer,
				       const struct capio_process *process,
				       const capio_cap_t *token);
void capio_detach(struct capio_owner *owner);
/* Returns one of the roles that @process holds, or NULL. */
struct capio_owner *capio_first_owner(const struct capio_slicer *slicer,
				      const struct capio_process *process);

/* grant.c: windows and slices */

typedef int capio_slice_sink(void *context, const capio_cap_t *slice);

bool capio_is_granted(const struct capio_owner *owner,
		      const struct capio_manifest_slice *slice);
/* How many capabilities mapping @region gives. */
uint32_t capio_slice_count(const struct capio_owner *owner, uint32_t region);
/* Whether the manifest lets @owner write any of these bytes. */
bool capio_may_write(const struct capio_owner *owner, uint32_t region,
		     uint32_t offset, uint32_t size);

/* Hands each slice to @sink. If that fails, nothing stays granted. */
int capio_map(struct capio_owner *owner, uint32_t region,
	      capio_slice_sink *sink, void *context, capio_cap_t *handle);
int capio_unmap(struct capio_owner *owner, const capio_cap_t *handle);
void capio_revoke(struct capio_owner *owner, uint32_t region);
void capio_close_leftovers(struct capio_device *device);

/*
 * For stubs: finds the place in a DMA region of the @size bytes at the address
 * of @buffer, if that capability gives @access to them through one of @owner's
 * live grants.
 */
int capio_locate_buffer(const struct capio_owner *owner,
			const capio_cap_t *buffer, uint32_t size,
			enum capio_access access, uint32_t *region,
			uint32_t *offset);

/* ledger.c: the rest is in delegation.h */

/* Revokes what was derived from a role's grant, in every process. */
void capio_revoke_derived(struct capio_grant *grant);
/* Revokes what only @owner's role entitled its process to make. */
void capio_revoke_from_reserve(struct capio_owner *owner);
void capio_revoke_orphans(struct capio_device *device);

#endif
