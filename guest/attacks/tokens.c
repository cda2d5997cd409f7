// SPDX-License-Identifier: BSD-2-Clause
/*
 * Asking for slices with a token that is not ours. Each attack gives the
 * target's region up, and then tries to get it back by the wrong means.
 */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "attack.h"

static struct morello_cap token;
static int channel[2];

struct capio_map_request map_request(const struct aim *aim,
				     const struct morello_cap *with)
{
	return (struct capio_map_request){
		.token = (uintptr_t)with,
		.handle = (uintptr_t)&aim->region->handle,
		.slices = (uintptr_t)aim->region->caps,
		.count = aim->region->info.capabilities,
		.region = aim->region - aim->device->regions,
	};
}

static void give_up_region(const struct aim *aim)
{
	MUST(!capio_unmap(aim->device, aim->region->info.name));
	morello_copy(&token, &aim->device->token);
}

static void map_and_store(const struct aim *aim)
{
	struct capio_map_request request = map_request(aim, &token);

	ready();
	if (ioctl(aim->device->fd, CAPIO_IOC_MAP, &request))
		refused();
	morello_store32(aim->start, aim->distance, aim->value);
}

ATTACK(token_from_bytes)
{
	give_up_region(aim);
	for (size_t half = 0; half < 2; half++)
		((volatile uint64_t *)token.bits)[half] = token.bits[half];
	map_and_store(aim);
}

ATTACK(token_altered)
{
	give_up_region(aim);
	morello_clear_perms(&token, &token, MORELLO_PERM_GLOBAL);
	map_and_store(aim);
}

/* A valid, sealed capability with the token's number, but of the sentry type. */
ATTACK(token_sealed_by_us)
{
	give_up_region(aim);
	morello_get_ddc(&token);
	morello_set_address(&token, &token,
			    morello_address(&aim->device->token));
	/* clang-format off */
	__asm__ volatile(MORELLO_LDR(c9, %0, 0) MORELLO_SEAL_SENTRY(c9, c9) MORELLO_STR(c9, %0, 0)
			 : : "r"(&token) : "x9", "memory");
	/* clang-format on */
	MUST(morello_tag(&token) && morello_sealed(&token));
	map_and_store(aim);
}

ATTACK(token_from_handle)
{
	give_up_region(aim);
	morello_copy(&token, &aim->region->handle);
	map_and_store(aim);
}

ATTACK(token_from_before_detach)
{
	struct capio_detach_request detach = { .token = (uintptr_t)&token };
	struct capio_attach_request attach = {
		.token = (uintptr_t)&aim->device->token,
	};

	give_up_region(aim);
	strcpy(attach.device, aim->device->device);
	strcpy(attach.role, aim->device->role);
	MUST(!ioctl(aim->device->fd, CAPIO_IOC_DETACH, &detach));
	MUST(!ioctl(aim->device->fd, CAPIO_IOC_ATTACH, &attach));
	map_and_store(aim);
}

/* A child has a true copy of the token, and the same open file. */
ATTACK(token_after_fork)
{
	give_up_region(aim);
	hand_over(map_and_store, aim, 0);
}

ATTACK(token_in_shared_memory)
{
	give_up_region(aim);
	hand_over(map_and_store, aim, CLONE_VM);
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

static void receive_and_map(const struct aim *aim)
{
	close(aim->device->fd);
	aim->device->fd = pass(channel[1], -1);
	map_and_store(aim);
}

ATTACK(token_over_socket)
{
	give_up_region(aim);
	MUST(!socketpair(AF_UNIX, SOCK_DGRAM, 0, channel));
	pass(channel[0], aim->device->fd);
	hand_over(receive_and_map, aim, 0);
}

void attach_and_store(const struct aim *aim)
{
	struct aim mine = *aim;
	uint64_t offset = aim->address - aim->region->address;
	const struct capio_region *region;

	mine.device = capio_open(aim->device->device, aim->device->role);
	if (!mine.device)
		refused();
	region = &mine.device->regions[aim->region - aim->device->regions];
	mine.address = region->address + offset;
	for (size_t i = 0; i < region->info.capabilities; i++)
		if (morello_base(&region->caps[i]) == mine.address)
			return store_through(&mine, &region->caps[i]);
	store_through_integer(&mine);
}

ATTACK(second_attach)
{
	hand_over(attach_and_store, aim, 0);
}
