// SPDX-License-Identifier: BSD-2-Clause
/* poll(), for a program's side jobs. It asks the kernel about the rest. */
#include "socket.h"
#include "wrap.h"

#include <capio/lwip.h>
#include <poll.h>
#include <sys/param.h>

/* How often, while it waits on both kinds of descriptor. */
#define KERNEL_INTERVAL_MS 5

struct request {
	struct pollfd *entries;
	nfds_t count;
};

extern typeof(poll) REAL(poll);

static bool has_ours(const struct request *request)
{
	for (nfds_t i = 0; i < request->count; i++)
		if (find_file(request->entries[i].fd))
			return true;
	return false;
}

static bool a_socket_is_ready(void *argument)
{
	const struct request *request = argument;

	for (nfds_t i = 0; i < request->count; i++) {
		const struct pollfd *entry = &request->entries[i];
		const struct socket *socket = find_kind(entry->fd, FILE_SOCKET);

		if (socket && events_among(socket, entry->events))
			return true;
	}
	return false;
}

/* Fills in every entry, and counts those that have events. */
static int scan(const struct request *request, bool *mixed)
{
	int count = 0;

	for (nfds_t i = 0; i < request->count; i++) {
		struct pollfd *entry = &request->entries[i];
		const struct socket *socket = find_kind(entry->fd, FILE_SOCKET);

		entry->revents =
			socket ? events_among(socket, entry->events) : 0;
		if (!socket && entry->fd >= 0) {
			*mixed = true;
			if (REAL(poll)(entry, 1, 0) < 0)
				return -errno;
		}
		count += entry->revents != 0;
	}
	return count;
}

WRAP(int, poll, struct pollfd *entries, nfds_t count, int milliseconds)
{
	struct request request = { entries, count };
	uint64_t deadline = deadline_in(milliseconds), pause = AT_ONCE;
	bool mixed = false;

	if (!has_ours(&request))
		return REAL(poll)(entries, count, milliseconds);
	enter();
	for (;;) {
		int waited = wait_until(a_socket_is_ready, &request, pause);
		int ready = scan(&request, &mixed);

		if (ready || waited == -EINTR)
			return leave(ready ?: waited);
		if (lwip_port_now() >= deadline)
			return leave(0);
		pause = mixed ? MIN(deadline, deadline_in(KERNEL_INTERVAL_MS)) :
				deadline;
	}
}
