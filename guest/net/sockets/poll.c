// SPDX-License-Identifier: BSD-2-Clause
/* poll(), for a program's side jobs. It asks the kernel about the rest. */
#include "poll.h"
#include "socket.h"
#include "wrap.h"

#include <capio/lwip.h>
#include <sys/param.h>
#include <sys/syscall.h>

/* How often, while it waits on both kinds of descriptor. */
#define KERNEL_INTERVAL_MS 5

struct request {
	struct pollfd *entries;
	nfds_t count;
	short unasked;
};

static bool has_ours(const struct pollfd *entries, nfds_t count)
{
	for (nfds_t i = 0; i < count; i++)
		if (find_file(entries[i].fd))
			return true;
	return false;
}

/* The events that the layer knows of, without the kernel. */
static short own_events(const struct request *request,
			const struct pollfd *entry)
{
	struct file *file = find_file(entry->fd);
	uint32_t events = 0;

	if (file && file->kind == FILE_SOCKET)
		events = socket_events((struct socket *)file);
	else if (file && set_has_ready_socket((struct set *)file))
		events = READABLE;
	return events & (entry->events | request->unasked);
}

static bool a_socket_is_ready(void *argument)
{
	const struct request *request = argument;

	for (nfds_t i = 0; i < request->count; i++)
		if (own_events(request, &request->entries[i]))
			return true;
	return false;
}

/* Fills in every entry, and counts those that have events. */
static int scan(const struct request *request, bool *mixed)
{
	int count = 0;

	for (nfds_t i = 0; i < request->count; i++) {
		struct pollfd *entry = &request->entries[i];
		struct pollfd kernels = { entry->fd, entry->events, 0 };
		const struct set *set = find_kind(entry->fd, FILE_SET);

		if (set)
			kernels.fd = kernel_half(set);
		if (kernels.fd >= 0 && !find_file(kernels.fd)) {
			*mixed = true;
			if (REAL(syscall)(SYS_ppoll, &kernels, 1,
					  &(struct timespec){ 0 }, NULL) < 0)
				return -errno;
		}
		entry->revents =
			kernels.revents & (entry->events | request->unasked);
		entry->revents |= own_events(request, entry);
		count += entry->revents != 0;
	}
	return count;
}

static int wait_on(struct request *request, uint64_t deadline)
{
	uint64_t pause = AT_ONCE;
	bool mixed = false;

	for (;;) {
		int waited = wait_until(a_socket_is_ready, request, pause);
		int ready = scan(request, &mixed);

		if (ready || waited == -EINTR)
			return ready ?: waited;
		if (lwip_port_now() >= deadline)
			return 0;
		pause = mixed ? MIN(deadline, deadline_in(KERNEL_INTERVAL_MS)) :
				deadline;
	}
}

int poll_until(struct pollfd *entries, nfds_t count, short unasked,
	       uint64_t deadline, const sigset_t *mask)
{
	struct request request = { entries, count, unasked };
	sigset_t before;

	enter_with_mask(mask, &before);
	return leave_with_mask(wait_on(&request, deadline), mask, &before);
}

WRAP(int, poll, struct pollfd *entries, nfds_t count, int milliseconds)
{
	if (!has_ours(entries, count))
		return REAL(poll)(entries, count, milliseconds);
	return poll_until(entries, count, POLL_UNASKED,
			  deadline_in(milliseconds), NULL);
}

WRAP(int, ppoll, struct pollfd *entries, nfds_t count,
     const struct timespec *timeout, const sigset_t *mask)
{
	uint64_t deadline;

	if (!has_ours(entries, count))
		return REAL(ppoll)(entries, count, timeout, mask);
	return to_libc(deadline_after(timeout, &deadline)) ?:
		       poll_until(entries, count, POLL_UNASKED, deadline, mask);
}
