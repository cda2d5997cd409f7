/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The requests of /dev/capio for movable buffers. See <capio/ioctl.h>.
 *
 * A request with a field @self fails with ENOTCONN unless that is the id which
 * the calling process got by joining, and it has not left.
 */
#ifndef CAPIO_BUFFER_IOCTL_H
#define CAPIO_BUFFER_IOCTL_H

#include <capio/buffer-types.h>
#include <capio/ioctl.h>

/*
 * Makes the process a member.
 *
 * EEXIST: its address space has one.
 * EADDRINUSE: a member of the same user has that name.
 * EINVAL: the name is not of letters, digits, '.', '-' and '_'.
 * EUSERS: there are CAPIO_MAX_MEMBERS.
 */
struct capio_join_request {
	char name[CAPIO_NAME_SIZE]; /* may be empty */
	capio_address_t pool;	    /* slot, out: covers every buffer */
	capio_address_t queue;	    /* slot, out: a struct capio_queue */
	uint32_t self;		    /* out */
	uint32_t reserved;	    /* zero */
};

/*
 * Allocates, frees, sends or lends @count buffers: all of them, or none.
 *
 * EPERM: the caller does not hold one of them, or names it twice.
 * EINVAL: @count is past CAPIO_BUFFER_BATCH; the caller is the receiver.
 * EMSGSIZE: a length is past CAPIO_BUFFER_SIZE. ESRCH: no such receiver.
 * EDQUOT: whoever is to get them would hold more than CAPIO_BUFFER_QUOTA, or a
 * member with no role would take from a reserve of <capio/buffer-types.h>.
 * ENOMEM: the pool is used up. ENXIO: the caller is bound to no device.
 */
struct capio_batch_request {
	capio_address_t
		messages; /* array of struct capio_message; out to allocate */
	uint32_t count;
	uint32_t self;
	uint32_t receiver; /* to send; otherwise zero */
	uint32_t reserved; /* zero */
};

/* Sleeps while the queue's count is @posted. ETIMEDOUT, EINTR. */
struct capio_wait_request {
	uint32_t self;
	uint32_t posted;
	int32_t milliseconds; /* negative: for ever */
};

/*
 * Names the device that the member lends to, until it leaves or the role ends.
 *
 * EPERM: @token is not the caller's live token. EBUSY: it has named another.
 * EOPNOTSUPP: no IOMMU confines the device. EACCES: the role drives no queue.
 */
struct capio_bind_request {
	capio_address_t token; /* slot */
	uint64_t address; /* out: of buffer 0, to the device; the rest follow */
	uint32_t self;
	uint32_t reserved; /* zero */
};

#define CAPIO_IOC_JOIN _IOWR(CAPIO_IOC_TYPE, 0x20, struct capio_join_request)
/* Takes a pointer to @self. Frees all that the member holds. */
#define CAPIO_IOC_LEAVE _IOW(CAPIO_IOC_TYPE, 0x21, uint32_t)
/*
 * Finds a member by its id or, if that is zero, by its name and uid. A uid of
 * zero stands for the caller's own user, or else root. ESRCH: none.
 */
#define CAPIO_IOC_LOOK_UP _IOWR(CAPIO_IOC_TYPE, 0x22, struct capio_member_info)
#define CAPIO_IOC_ALLOC	  _IOW(CAPIO_IOC_TYPE, 0x23, struct capio_batch_request)
#define CAPIO_IOC_FREE	  _IOW(CAPIO_IOC_TYPE, 0x24, struct capio_batch_request)
#define CAPIO_IOC_SEND	  _IOW(CAPIO_IOC_TYPE, 0x25, struct capio_batch_request)
#define CAPIO_IOC_LEND	  _IOW(CAPIO_IOC_TYPE, 0x26, struct capio_batch_request)
#define CAPIO_IOC_WAIT	  _IOW(CAPIO_IOC_TYPE, 0x27, struct capio_wait_request)
#define CAPIO_IOC_BIND	  _IOWR(CAPIO_IOC_TYPE, 0x28, struct capio_bind_request)

#endif
