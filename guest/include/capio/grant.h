/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Delegation: derive a narrower grant, transfer it, and revoke it with all that
 * descends from it. See docs/reference/delegation.md.
 *
 * Functions return 0, or -1 with errno and capio_error() set. errno is
 * EKEYREVOKED if the grant has been revoked; <capio/grant-ioctl.h> has the rest.
 * Any thread may call them. The first call opens a descriptor, which stays open.
 */
#ifndef CAPIO_GRANT_H
#define CAPIO_GRANT_H

#include <capio/capio.h>
#include <capio/grant-ioctl.h>
#include <signal.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It has slots: keep it in private memory. In hybrid code, do not assign it. */
struct capio_grant {
	struct morello_cap cap; /* exactly its bytes, for data only */
	struct morello_cap handle;
	struct capio_grant_info info;
};

/* Makes zeroed memory, which lasts until @grant is revoked. */
int capio_grant_create(struct capio_grant *grant, size_t size);
/* Derives from repetition @index of a slice. It ends when that is unmapped. */
int capio_grant_slice(struct capio_grant *grant, const struct capio *capio,
		      const struct capio_slice *slice, size_t index,
		      enum capio_access access);
int capio_grant_derive(struct capio_grant *child,
		       const struct capio_grant *parent, size_t offset,
		       size_t size, enum capio_access access);

/* The number by which others name this process. No other ever has it. */
int capio_grant_identity(uint64_t *identity);
/*
 * Offers a child of @grant, with the same bytes and rights. The receiver is not
 * told and gets nothing, unless it accepts the @ticket, which is no secret.
 */
int capio_grant_transfer(const struct capio_grant *grant, uint64_t receiver,
			 uint64_t *ticket);
int capio_grant_accept(struct capio_grant *grant, uint64_t ticket);
/* Takes back an offer that has not been accepted. */
int capio_grant_withdraw(uint64_t ticket);

/*
 * Ends @grant and its descendants. Once it returns, no access through any of
 * them completes. This is also how a holder gives a grant up.
 */
int capio_grant_revoke(const struct capio_grant *grant);
/* Asks the kernel whether @grant is live, and this process's. */
int capio_grant_check(const struct capio_grant *grant);

/*
 * The grant as a C pointer, with its bounds and rights. Once it is revoked, an
 * access raises SIGSEGV. No system call takes it.
 */
#ifdef __CHERI_PURE_CAPABILITY__
static inline void *capio_grant_pointer(const struct capio_grant *grant)
{
	return grant->cap.pointer;
}
#else
void *capio_grant_pointer(const struct capio_grant *grant) CAPIO_PURECAP_ONLY;
#endif

/*
 * Accesses that make no system call, and give an error where one through
 * @grant->cap would raise SIGSEGV. If the grant is revoked meanwhile, some of
 * the bytes may have moved. Registers take one aligned access of 4 or 8 bytes.
 *
 * The first call installs a handler for SIGSEGV, which passes other faults on
 * to the one that it found. The signal must not be blocked.
 */
int capio_grant_read(const struct capio_grant *grant, size_t offset, void *data,
		     size_t size);
int capio_grant_write(const struct capio_grant *grant, size_t offset,
		      const void *data, size_t size);
/*
 * A handler for SIGSEGV that is installed later must call this first, and have
 * SA_NODEFER. It returns only if the fault is not one of those two functions'.
 */
void capio_grant_recover(const siginfo_t *info);

#ifdef __cplusplus
}
#endif

#endif
