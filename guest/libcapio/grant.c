// SPDX-License-Identifier: BSD-2-Clause
/* The requests of <capio/grant-ioctl.h>, made convenient. */
#include <capio/grant.h>

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A child may use its parent's, since the descriptor carries no authority. */
static int descriptor(void)
{
	static atomic_int shared = -1;
	int fd = shared, other = -1;

	if (fd >= 0)
		return fd;
	fd = open(CAPIO_DEVICE_PATH, O_RDWR | O_CLOEXEC);
	if (fd < 0 || atomic_compare_exchange_strong(&shared, &other, fd))
		return fd;
	close(fd);
	return other;
}

static const char *why(unsigned long command, int error)
{
	bool by_ticket = command == CAPIO_IOC_GRANT_ACCEPT ||
			 command == CAPIO_IOC_GRANT_WITHDRAW;

	switch (error) {
	case EKEYREVOKED:
		return by_ticket ? "the offer was revoked or withdrawn" :
				   "the grant was revoked";
	case EPERM:
		return by_ticket ? "the ticket is another process's" :
				   "the handle is not this process's";
	case EINVAL:
		return by_ticket ?
			       "that is not a ticket" :
			       "it needs at least one byte, to read or to read and write";
	case EALREADY:
		return "the offer has been accepted";
	case ESRCH:
		return "no process has that identity";
	case ERANGE:
		return "those bytes are not within the parent";
	case EACCES:
		return "the parent does not allow that access";
	case EDOM:
		return "the bounds would not be exact, or would split a register";
	case EFBIG:
		return "that is more memory than one grant can have";
	case EDQUOT:
		return "too many grants, or too much memory";
	default:
		return strerror(error);
	}
}

static int ask(const char *action, unsigned long command, void *request)
{
	int fd = descriptor();

	if (fd < 0)
		return capio_fail(errno, "%s: %m", CAPIO_DEVICE_PATH);
	if (ioctl(fd, command, request))
		return capio_fail(errno, "cannot %s: %s", action,
				  why(command, errno));
	return 0;
}

static struct capio_grant_places places_of(struct capio_grant *grant)
{
	return (struct capio_grant_places){
		.cap = (uintptr_t)&grant->cap,
		.handle = (uintptr_t)&grant->handle,
		.info = (uintptr_t)&grant->info,
	};
}

/* Too large stays too large, for the kernel to refuse. */
static uint32_t saturated(size_t number)
{
	return number < UINT32_MAX ? number : UINT32_MAX;
}

int capio_grant_create(struct capio_grant *grant, size_t size)
{
	struct capio_create_request request = {
		.grant = places_of(grant),
		.size = saturated(size),
	};

	return ask("create a grant", CAPIO_IOC_GRANT_CREATE, &request);
}

static int derive(struct capio_grant *child, const struct morello_cap *parent,
		  size_t offset, size_t size, enum capio_access access)
{
	struct capio_derive_request request = {
		.grant = places_of(child),
		.parent = (uintptr_t)parent,
		.offset = saturated(offset),
		.size = saturated(size),
		.access = access,
	};

	return ask("derive a grant", CAPIO_IOC_GRANT_DERIVE, &request);
}

int capio_grant_slice(struct capio_grant *grant, const struct capio *capio,
		      const struct capio_slice *slice, size_t index,
		      enum capio_access access)
{
	const struct capio_slice_info *info = &slice->info;

	if (index >= info->count)
		return capio_fail(ERANGE, "%s: slice %s repeats only %u times",
				  capio->device, info->name, info->count);
	return derive(grant, &capio->regions[info->region].handle,
		      info->offset + index * info->stride, info->size, access);
}

int capio_grant_derive(struct capio_grant *child,
		       const struct capio_grant *parent, size_t offset,
		       size_t size, enum capio_access access)
{
	return derive(child, &parent->handle, offset, size, access);
}

int capio_grant_identity(uint64_t *identity)
{
	return ask("get an identity", CAPIO_IOC_GRANT_IDENTITY, identity);
}

int capio_grant_transfer(const struct capio_grant *grant, uint64_t receiver,
			 uint64_t *ticket)
{
	struct capio_transfer_request request = {
		.handle = (uintptr_t)&grant->handle,
		.receiver = receiver,
		.ticket = (uintptr_t)ticket,
	};

	return ask("transfer a grant", CAPIO_IOC_GRANT_TRANSFER, &request);
}

int capio_grant_accept(struct capio_grant *grant, uint64_t ticket)
{
	struct capio_accept_request request = {
		.grant = places_of(grant),
		.ticket = ticket,
	};

	return ask("accept a grant", CAPIO_IOC_GRANT_ACCEPT, &request);
}

int capio_grant_withdraw(uint64_t ticket)
{
	return ask("withdraw an offer", CAPIO_IOC_GRANT_WITHDRAW, &ticket);
}

int capio_grant_revoke(const struct capio_grant *grant)
{
	uintptr_t slot = (uintptr_t)&grant->handle;

	return ask("end a grant", CAPIO_IOC_GRANT_REVOKE, &slot);
}

int capio_grant_check(const struct capio_grant *grant)
{
	uintptr_t slot = (uintptr_t)&grant->handle;

	return ask("use a grant", CAPIO_IOC_GRANT_CHECK, &slot);
}
