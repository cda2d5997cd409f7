/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The requests of /dev/capio behind <capio/grant.h>. They need no token.
 *
 * One that takes a handle fails with EKEYREVOKED if the grant has ended, with
 * EPERM if the handle is forged or another process's, and with EOPNOTSUPP if it
 * is a mapped region's, which only derive takes.
 *
 * One that takes a ticket fails with EKEYREVOKED if the offer has ended, with
 * EPERM if it is not the caller's, with EALREADY if it has been accepted, and
 * with EINVAL if the number cannot be a ticket.
 *
 * One that makes a grant or an offer fails with EDQUOT at a limit of
 * <capio/types.h>, and with EDOM if no capability has exactly those bounds or
 * they split a register's dword. A request that fails changes no grant.
 */
#ifndef CAPIO_GRANT_IOCTL_H
#define CAPIO_GRANT_IOCTL_H

#include <capio/ioctl.h>

/* The bytes are a device's registers, and not RAM. */
#define CAPIO_GRANT_REGISTERS 1u

struct capio_grant_info {
	uint64_t sender; /* the identity of who transferred it, or 0 */
	uint32_t size;
	uint16_t access; /* enum capio_access */
	uint16_t flags;
};

/* Where the caller wants a new grant. */
struct capio_grant_places {
	capio_address_t cap;	/* slot, out */
	capio_address_t handle; /* slot, out: sealed */
	capio_address_t info;	/* struct capio_grant_info, out */
};

/* Makes zeroed memory. EFBIG: more than CAPIO_MAX_MEMORY_PIECE. */
struct capio_create_request {
	struct capio_grant_places grant;
	uint32_t size;
	uint32_t reserved; /* zero */
};

/*
 * Makes a child. ERANGE: it is not within its parent. EACCES: it has a right
 * that its parent lacks or, below a region, that no one slice of the role gives.
 */
struct capio_derive_request {
	struct capio_grant_places grant;
	capio_address_t
		parent;	 /* slot: a grant's handle, or a mapped region's */
	uint32_t offset; /* from the first byte of that */
	uint32_t size;
	uint32_t access;   /* enum capio_access */
	uint32_t reserved; /* zero */
};

/* Offers a child with the same scope. ESRCH: no process has that identity. */
struct capio_transfer_request {
	capio_address_t handle; /* slot */
	uint64_t receiver;
	capio_address_t ticket; /* uint64_t, out */
};

struct capio_accept_request {
	struct capio_grant_places grant;
	uint64_t ticket;
};

/* Gives the caller's identity. */
#define CAPIO_IOC_GRANT_IDENTITY _IOR(CAPIO_IOC_TYPE, 0x10, uint64_t)
#define CAPIO_IOC_GRANT_CREATE \
	_IOW(CAPIO_IOC_TYPE, 0x11, struct capio_create_request)
#define CAPIO_IOC_GRANT_DERIVE \
	_IOW(CAPIO_IOC_TYPE, 0x12, struct capio_derive_request)
#define CAPIO_IOC_GRANT_TRANSFER \
	_IOW(CAPIO_IOC_TYPE, 0x13, struct capio_transfer_request)
#define CAPIO_IOC_GRANT_ACCEPT \
	_IOW(CAPIO_IOC_TYPE, 0x14, struct capio_accept_request)
/* Takes a ticket. */
#define CAPIO_IOC_GRANT_WITHDRAW _IOW(CAPIO_IOC_TYPE, 0x15, uint64_t)
/* These two take the address of a handle's slot. The first changes nothing. */
#define CAPIO_IOC_GRANT_CHECK  _IOW(CAPIO_IOC_TYPE, 0x16, capio_address_t)
#define CAPIO_IOC_GRANT_REVOKE _IOW(CAPIO_IOC_TYPE, 0x17, capio_address_t)

#endif
