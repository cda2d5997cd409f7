// SPDX-License-Identifier: BSD-2-Clause
/* Socket options. One that the layer does not have is refused, not ignored. */
#include "socket.h"
#include "wrap.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

/* <netinet/tcp.h> has a TCP_MSS of its own. */
#define TCP_NODELAY 1

static int *find_switch(struct socket *socket, int level, int name)
{
	if (level == SOL_SOCKET && name == SO_REUSEADDR)
		return &socket->options.reuse_address;
	if (level == SOL_SOCKET && name == SO_KEEPALIVE)
		return &socket->options.keep_alive;
	if (level == IPPROTO_TCP && name == TCP_NODELAY &&
	    socket->type == SOCK_STREAM)
		return &socket->options.no_delay;
	return NULL;
}

static bool is_buffer_size(int level, int name)
{
	return level == SOL_SOCKET && (name == SO_SNDBUF || name == SO_RCVBUF);
}

static int set_option(struct socket *socket, int level, int name,
		      const void *value, socklen_t size)
{
	int *setting = find_switch(socket, level, name);
	struct linger *linger = &socket->options.linger;

	if (size < sizeof(int))
		return -EINVAL;
	if (setting) {
		*setting = *(const int *)value != 0;
		stream_apply_options(socket);
		return 0;
	}
	if (level == SOL_SOCKET && name == SO_LINGER) {
		if (size < sizeof(*linger))
			return -EINVAL;
		memcpy(linger, value, sizeof(*linger));
		return 0;
	}
	if (level == IPPROTO_IP &&
	    (name == IP_ADD_MEMBERSHIP || name == IP_DROP_MEMBERSHIP))
		return size < sizeof(struct ip_mreq) ?
			       -EINVAL :
			       change_membership(socket, value,
						 name == IP_ADD_MEMBERSHIP);
	/* Linux too holds these within limits, and says nothing. */
	return is_buffer_size(level, name) ? 0 : -ENOPROTOOPT;
}

static int get_number(struct socket *socket, int level, int name)
{
	int *setting = find_switch(socket, level, name);
	int error = socket->error;

	if (setting)
		return *setting;
	if (level != SOL_SOCKET)
		return -ENOPROTOOPT;
	switch (name) {
	case SO_SNDBUF:
		return TCP_SND_BUF;
	case SO_RCVBUF:
		return socket->udp ? socket->received.capacity : TCP_WND;
	case SO_TYPE:
		return socket->type;
	case SO_ACCEPTCONN:
		return socket->state == STREAM_LISTENING;
	case SO_ERROR:
		socket->error = 0;
		return error;
	default:
		return -ENOPROTOOPT;
	}
}

static int give(const void *value, size_t size, void *to, socklen_t *room)
{
	*room = MIN(*room, size);
	memcpy(to, value, *room);
	return 0;
}

WRAP(int, setsockopt, int fd, int level, int name, const void *value,
     socklen_t size)
{
	struct socket *socket = enter_socket(fd);

	if (!socket)
		return REAL(setsockopt)(fd, level, name, value, size);
	return leave(set_option(socket, level, name, value, size));
}

WRAP(int, getsockopt, int fd, int level, int name, void *value, socklen_t *size)
{
	struct socket *socket = enter_socket(fd);
	int number;

	if (!socket)
		return REAL(getsockopt)(fd, level, name, value, size);
	if (level == SOL_SOCKET && name == SO_LINGER)
		return leave(give(&socket->options.linger,
				  sizeof(struct linger), value, size));
	number = get_number(socket, level, name);
	return leave(number < 0 ? number :
				  give(&number, sizeof(number), value, size));
}

static int control(struct socket *socket, unsigned int request, int *argument)
{
	switch (request) {
	case FIONBIO:
		socket->file.nonblocking = *argument;
		return 0;
	case FIONREAD:
		*argument = socket->udp ? datagram_next_size(socket) :
					  socket->received.size;
		return 0;
	case TIOCOUTQ:
		if (socket->state == STREAM_LISTENING)
			return -EINVAL;
		*argument = unacknowledged(socket->tcp);
		return 0;
	default:
		return -ENOTTY;
	}
}

/* glibc takes a long and musl an int. The kernel looks at 32 bits. */
WRAP(int, ioctl, int fd, unsigned int request, ...)
{
	struct socket *socket;
	va_list arguments;
	int *argument;

	va_start(arguments, request);
	argument = va_arg_optional(arguments, int *);
	va_end(arguments);
	if (find_file(fd) && (request == FIOCLEX || request == FIONCLEX))
		return fcntl(fd, F_SETFD, request == FIOCLEX ? FD_CLOEXEC : 0);
	socket = enter_socket(fd);
	if (!socket)
		return REAL(ioctl)(fd, request, argument);
	return leave(control(socket, request, argument));
}
