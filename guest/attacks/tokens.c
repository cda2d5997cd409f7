// SPDX-License-Identifier: BSD-2-Clause
/*
 * Asking for slices with a token that is not ours. Each attack gives the
 * target's region up, and then tries to get it back by the wrong means.
 */
#include <capio/attack.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

static struct morello_cap token;
static int channel[2];

struct capio_map_request map_request(const struct target *target,
				     const struct morello_cap *with)
{
	return (struct capio_map_request){
		.token = (uintptr_t)with,
		.handle = (uintptr_t)&target->region->handle,
		.slices = (uintptr_t)target->region->caps,
		.count = target->region->info.capabilities,
		.region = target->region - target->device->regions,
	};
}

static void give_up_region(const struct target *target)
{
	MUST(!capio_unmap(target->device, target->region->info.name));
	morello_copy(&token, &target->device->token);
}

static void map_and_store(const struct target *target)
{
	struct capio_map_request request = map_request(target, &token);

	ready();
	if (ioctl(target->device->fd, CAPIO_IOC_MAP, &request))
		refused();
	store_sized(target->start, target->distance, target->size,
		    target->value);
}

ATTACK(token_from_bytes)
{
	give_up_region(target);
	for (size_t half = 0; half < 2; half++)
		((volatile uint64_t *)token.bits)[half] = token.bits[half];
	map_and_store(target);
}

ATTACK(token_altered)
{
	give_up_region(target);
	morello_clear_perms(&token, &token, MORELLO_PERM_GLOBAL);
	map_and_store(target);
}

/* A valid, sealed capability with the token's number, but of the sentry type. */
ATTACK(token_sealed_by_us)
{
	give_up_region(target);
	morello_get_ddc(&token);
	morello_set_address(&token, &token,
			    morello_address(&target->device->token));
	/* clang-format off */
	__asm__ volatile(MORELLO_LDR(c9, %0, 0) MORELLO_SEAL_SENTRY(c9, c9) MORELLO_STR(c9, %0, 0)
			 : : "r"(&token) : "x9", "memory");
	/* clang-format on */
	MUST(morello_tag(&token) && morello_sealed(&token));
	map_and_store(target);
}

ATTACK(token_from_handle)
{
	give_up_region(target);
	morello_copy(&token, &target->region->handle);
	map_and_store(target);
}

/* The paper's handle is the whole window's capability, sealed. */
FORGERY(store_through_handle)
{
	store_through(target, &target->region->handle);
}

ATTACK(token_from_before_detach)
{
	struct capio_detach_request detach = { .token = (uintptr_t)&token };
	struct capio_attach_request attach = {
		.token = (uintptr_t)&target->device->token,
	};

	give_up_region(target);
	strcpy(attach.device, target->device->device);
	strcpy(attach.role, target->device->role);
	MUST(!ioctl(target->device->fd, CAPIO_IOC_DETACH, &detach));
	MUST(!ioctl(target->device->fd, CAPIO_IOC_ATTACH, &attach));
	map_and_store(target);
}

/* A child has a true copy of the token, and the same open file. */
ATTACK(token_after_fork)
{
	give_up_region(target);
	hand_over(map_and_store, target, 0);
}

ATTACK(token_in_shared_memory)
{
	give_up_region(target);
	hand_over(map_and_store, target, CLONE_VM);
}

/* One message, with the token as its data and room for a descriptor. */
static int pass(int end, int fd)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(fd))];
	} control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET,
				  SCM_RIGHTS } };
	struct iovec data = { &token, sizeof(token) };
	struct msghdr message = { .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	MUST((fd < 0 ? recvmsg(end, &message, 0) : sendmsg(end, &message, 0)) ==
	     sizeof(token));
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

static void receive_and_map(const struct target *target)
{
	close(target->device->fd);
	target->device->fd = pass(channel[1], -1);
	map_and_store(target);
}

ATTACK(token_over_socket)
{
	give_up_region(target);
	MUST(!socketpair(AF_UNIX, SOCK_DGRAM, 0, channel));
	pass(channel[0], target->device->fd);
	hand_over(receive_and_map, target, 0);
}

void attach_and_store(const struct target *target)
{
	struct target mine = *target;
	uint64_t offset = target->address - target->region->address;
	const struct capio_region *region;

	mine.device = capio_open(target->device->device, target->device->role);
	if (!mine.device)
		refused();
	region =
		&mine.device->regions[target->region - target->device->regions];
	mine.address = region->address + offset;
	for (size_t i = 0; i < region->info.capabilities; i++)
		if (morello_base(&region->caps[i]) == mine.address &&
		    morello_perms(&region->caps[i]) & MORELLO_PERM_STORE)
			return store_through(&mine, &region->caps[i]);
	store_through_integer(&mine);
}

ATTACK(second_attach)
{
	hand_over(attach_and_store, target, 0);
}
