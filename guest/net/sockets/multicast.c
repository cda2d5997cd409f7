// SPDX-License-Identifier: BSD-2-Clause
/*
 * The groups that a socket has joined. As in Linux, a group's datagrams go to
 * every socket on their port while any socket is a member.
 */
#include "socket.h"

#include <capio/lwip.h>
#include <lwip/igmp.h>

static uint32_t *find_group(struct socket *socket, uint32_t group)
{
	for (size_t i = 0; i < MAX_GROUPS; i++)
		if (socket->groups[i] == group)
			return &socket->groups[i];
	return NULL;
}

static int join_group(struct socket *socket, ip4_addr_t group)
{
	uint32_t *slot = find_group(socket, INADDR_ANY);

	if (find_group(socket, group.addr))
		return -EADDRINUSE;
	if (!slot || igmp_joingroup(IP4_ADDR_ANY4, &group) != ERR_OK)
		return -ENOBUFS;
	*slot = group.addr;
	return 0;
}

static int leave_group(uint32_t *slot)
{
	if (!slot)
		return -EADDRNOTAVAIL;
	igmp_leavegroup(IP4_ADDR_ANY4, &(ip4_addr_t){ *slot });
	*slot = INADDR_ANY;
	return 0;
}

int change_membership(struct socket *socket, const struct ip_mreq *request,
		      bool joins)
{
	ip4_addr_t group = { request->imr_multiaddr.s_addr };
	uint32_t interface = request->imr_interface.s_addr;

	if (socket->type != SOCK_DGRAM)
		return -EPROTO;
	if (!ip4_addr_ismulticast(&group))
		return -EINVAL;
	if (interface != INADDR_ANY && interface != lwip_port_address())
		return -ENODEV;
	return joins ? join_group(socket, group) :
		       leave_group(find_group(socket, group.addr));
}

void leave_all_groups(struct socket *socket)
{
	for (size_t i = 0; i < MAX_GROUPS; i++)
		if (socket->groups[i])
			leave_group(&socket->groups[i]);
}
