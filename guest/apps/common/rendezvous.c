// SPDX-License-Identifier: BSD-2-Clause
#include "rendezvous.h"

#include <capio/capio.h>
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int open_socket(const char *name, bool listens)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct sockaddr *generic = (struct sockaddr *)&address;
	size_t length = strlen(name);
	int fd;

	if (length >= sizeof(address.sun_path))
		return capio_fail(ENAMETOOLONG, "%s: the name is too long",
				  name);
	memcpy(address.sun_path + 1, name, length);
	length += offsetof(struct sockaddr_un, sun_path) + 1;

	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (fd >= 0 &&
	    !(listens ? bind(fd, generic, length) || listen(fd, SOMAXCONN) :
			connect(fd, generic, length)))
		return fd;
	capio_fail(errno, "cannot %s %s: %m", listens ? "listen as" : "reach",
		   name);
	if (fd >= 0)
		close(fd);
	return -1;
}

int rendezvous_listen(const char *name)
{
	return open_socket(name, true);
}

int rendezvous_connect(const char *name)
{
	return open_socket(name, false);
}
