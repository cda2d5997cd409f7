/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The requests of /dev/capio. Programs normally go through libcapio.
 *
 * A field marked "slot" is the address of a 16-byte-aligned capability in the
 * caller's memory. The descriptor carries no authority: only tokens do.
 */
#ifndef CAPIO_IOCTL_H
#define CAPIO_IOCTL_H

#include <capio/types.h>
#include <linux/ioctl.h>

#define CAPIO_DEVICE_PATH "/dev/capio"

/* A place in the caller's memory. As a capability, it bounds the access. */
#ifdef __CHERI_PURE_CAPABILITY__
typedef uintptr_t capio_address_t;
#else
typedef uint64_t capio_address_t;
#endif

/*
 * Claims a role.
 *
 * ENODEV: no such device, or it has no manifest. ENOENT: no such role.
 * EACCES: the role belongs to another user.
 * EBUSY: the role, or a queue that it drives, has an owner.
 * ENOLINK: the device's link did not come up in time.
 */
struct capio_attach_request {
	char device[CAPIO_NAME_SIZE];
	char role[CAPIO_NAME_SIZE];
	capio_address_t token; /* slot, out */
};

/* The next five fail with EPERM unless @token is the caller's live token. */

/* Lists what the role is granted. ENOSPC: @slice_count was too small. */
struct capio_describe_request {
	capio_address_t token; /* slot */
	capio_address_t
		slices;	       /* array of struct capio_slice_info, out; or 0 */
	uint32_t slice_count;  /* in: room in @slices; out: how many exist */
	uint32_t mapping;      /* out: enum capio_mapping */
	uint32_t region_count; /* out */
	uint32_t reserved;     /* zero */
	struct capio_region_info regions[CAPIO_MAX_REGIONS]; /* out */
};

/*
 * Grants the role's slices of one region, in a new window. They come in the
 * manifest's order, each repeated slice in full before the next.
 *
 * EACCES: the role has none there. EEXIST: it has mapped the region already.
 * ENOSPC: @count is too small.
 */
struct capio_map_request {
	capio_address_t token;	/* slot */
	capio_address_t handle; /* slot, out: sealed, names the grant */
	capio_address_t slices; /* @count slots, out */
	uint32_t count;
	uint32_t region;
	/*
	 * Out: where the region's first byte is mapped. A pure-capability caller
	 * gives a slot for it. Under mapping = "pages" that gets a capability
	 * for the whole mapping, which is what DDC gives other callers.
	 */
	capio_address_t address;
};

/* Revokes a grant. EINVAL: @handle is not a live grant of this token. */
struct capio_unmap_request {
	capio_address_t token;	/* slot */
	capio_address_t handle; /* slot */
};

/* Revokes every grant, quiets and scrubs the device, and frees the role. */
struct capio_detach_request {
	capio_address_t token; /* slot */
};

/* Asks the device's stub for a privileged operation: see its own header. */
struct capio_call_request {
	capio_address_t token;	/* slot */
	capio_address_t buffer; /* slot, or 0 */
	uint32_t operation;
	uint32_t argument;
	uint64_t result; /* out */
};

/* Only validates. Allowed after the lock too, as it changes nothing. */
#define CAPIO_LOAD_CHECK_ONLY 1u

/*
 * Gives a device its compiled manifest. Root only.
 *
 * EINVAL, ENODEV: @error says why. EEXIST: it has one. EPERM: locked.
 */
struct capio_load_request {
	capio_address_t blob;
	uint32_t size;
	uint32_t flags;
	char error[CAPIO_ERROR_SIZE]; /* out */
};

#define CAPIO_IOC_TYPE	 0xCF
#define CAPIO_IOC_ATTACH _IOW(CAPIO_IOC_TYPE, 1, struct capio_attach_request)
#define CAPIO_IOC_DESCRIBE \
	_IOWR(CAPIO_IOC_TYPE, 2, struct capio_describe_request)
#define CAPIO_IOC_MAP	 _IOWR(CAPIO_IOC_TYPE, 3, struct capio_map_request)
#define CAPIO_IOC_UNMAP	 _IOW(CAPIO_IOC_TYPE, 4, struct capio_unmap_request)
#define CAPIO_IOC_DETACH _IOW(CAPIO_IOC_TYPE, 5, struct capio_detach_request)
#define CAPIO_IOC_CALL	 _IOWR(CAPIO_IOC_TYPE, 6, struct capio_call_request)
#define CAPIO_IOC_LOAD	 _IOWR(CAPIO_IOC_TYPE, 7, struct capio_load_request)
/*
 * From now until reboot no manifest or module is loaded, no stub binds, nothing
 * but the slicer leads to a device, and only its ancestors can trace a process.
 * Root only.
 */
#define CAPIO_IOC_LOCK _IO(CAPIO_IOC_TYPE, 8)
/*
 * From now on a system call in Restricted mode fails with EPERM, in all threads
 * and forked children, until they exec. See <capio/compartment.h>.
 */
#define CAPIO_IOC_CONFINE _IO(CAPIO_IOC_TYPE, 0x40)

#endif
