// SPDX-License-Identifier: BSD-2-Clause
/*
 * An epoll set has two halves. The layer's sockets are watched here. All else
 * goes to a set of the kernel's, which we read only when the watcher says so.
 */
#include "socket.h"
#include "watcher.h"
#include "wrap.h"

#include <sys/syscall.h>

/* One socket in one set. As in Linux, it lasts until the socket's last close. */
struct watch {
	struct set *set;
	struct socket *socket;
	int fd;
	struct epoll_event event;
	bool queued, spent; /* spent: EPOLLONESHOT has fired */
	LIST_ENTRY(watch) in_socket, in_set;
	TAILQ_ENTRY(watch) in_queue;
};

struct set {
	struct file file;
	int kernel_half;
	bool kernel_ready;
	bool sockets_first; /* the kernel's half filled the last answer */
	LIST_HEAD(, watch) watches;
	TAILQ_HEAD(, watch) queue; /* of those that may have events */
	LIST_ENTRY(set) link;
};

extern typeof(epoll_create1) REAL(epoll_create1);

static LIST_HEAD(, set) sets;

static uint32_t events_of(const struct watch *watch)
{
	return watch->spent ? 0 :
			      events_among(watch->socket, watch->event.events);
}

static void enqueue(struct watch *watch)
{
	if (!watch->queued)
		TAILQ_INSERT_TAIL(&watch->set->queue, watch, in_queue);
	watch->queued = true;
}

static void dequeue(struct watch *watch)
{
	if (watch->queued)
		TAILQ_REMOVE(&watch->set->queue, watch, in_queue);
	watch->queued = false;
}

static void remove_watch(struct watch *watch)
{
	dequeue(watch);
	LIST_REMOVE(watch, in_socket);
	LIST_REMOVE(watch, in_set);
	free(watch);
}

void socket_changed(struct socket *socket)
{
	struct watch *watch;

	LIST_FOREACH(watch, &socket->watches, in_socket)
		enqueue(watch);
	note_change();
}

void unwatch_socket(struct socket *socket)
{
	struct watch *watch, *next;

	for (watch = LIST_FIRST(&socket->watches); watch; watch = next) {
		next = LIST_NEXT(watch, in_socket);
		remove_watch(watch);
	}
}

void kernel_set_ready(int fd)
{
	struct set *set;

	LIST_FOREACH(set, &sets, link)
		set->kernel_ready |= set->kernel_half == fd;
	note_change();
}

static void destroy_set(struct file *file)
{
	struct set *set = (struct set *)file;
	struct watch *watch, *next;

	for (watch = LIST_FIRST(&set->watches); watch; watch = next) {
		next = LIST_NEXT(watch, in_set);
		remove_watch(watch);
	}
	LIST_REMOVE(set, link);
	close_descriptor(set->kernel_half);
	free(set);
}

static int new_set(bool close_on_exec)
{
	int result = start_files() ?: start_watcher();
	struct set *set;

	result = result ?: from_libc(REAL(epoll_create1)(EPOLL_CLOEXEC));
	if (result < 0)
		return result;
	set = calloc(1, sizeof(*set));
	if (!set) {
		close_descriptor(result);
		return -ENOMEM;
	}
	set->file = (struct file){ .kind = FILE_SET, .destroy = destroy_set };
	set->kernel_half = reserve_descriptor(result);
	TAILQ_INIT(&set->queue);
	LIST_INSERT_HEAD(&sets, set, link);
	result = watch_kernel_set(EPOLL_CTL_ADD, set->kernel_half) ?:
			 give_descriptor(&set->file, close_on_exec);
	if (result < 0)
		destroy_set(&set->file);
	return result;
}

WRAP(int, epoll_create1, int flags)
{
	if (is_child() || flags & ~EPOLL_CLOEXEC)
		return REAL(epoll_create1)(flags);
	enter();
	return leave(new_set(flags));
}

WRAP(int, epoll_create, int size)
{
	return size > 0 ? __wrap_epoll_create1(0) : to_libc(-EINVAL);
}

static struct watch *add_watch(struct set *set, struct socket *socket, int fd)
{
	struct watch *watch = malloc(sizeof(*watch));

	if (watch) {
		*watch = (struct watch){ .set = set,
					 .socket = socket,
					 .fd = fd };
		LIST_INSERT_HEAD(&socket->watches, watch, in_socket);
		LIST_INSERT_HEAD(&set->watches, watch, in_set);
	}
	return watch;
}

static int control(struct set *set, int operation, struct socket *socket,
		   int fd, const struct epoll_event *event)
{
	struct watch *watch;

	LIST_FOREACH(watch, &socket->watches, in_socket)
		if (watch->set == set && watch->fd == fd)
			break;
	switch (operation) {
	case EPOLL_CTL_ADD:
		if (watch)
			return -EEXIST;
		watch = add_watch(set, socket, fd);
		if (!watch)
			return -ENOMEM;
		break;
	case EPOLL_CTL_MOD:
		if (!watch)
			return -ENOENT;
		break;
	case EPOLL_CTL_DEL:
		if (!watch)
			return -ENOENT;
		remove_watch(watch);
		return 0;
	default:
		return -EINVAL;
	}
	watch->event = *event;
	watch->spent = false;
	enqueue(watch);
	note_change();
	return 0;
}

WRAP(int, epoll_ctl, int set_fd, int operation, int fd,
     struct epoll_event *event)
{
	struct set *set = enter_file(set_fd, FILE_SET);
	struct socket *socket;

	if (!set)
		return REAL(epoll_ctl)(set_fd, operation, fd, event);
	socket = find_kind(fd, FILE_SOCKET);
	if (socket)
		return leave(control(set, operation, socket, fd, event));
	/* This refuses another set of ours, for its placeholder. */
	return leave(from_libc(
		REAL(epoll_ctl)(set->kernel_half, operation, fd, event)));
}

int kernel_half(const struct set *set)
{
	return set->kernel_half;
}

bool set_has_ready_socket(struct set *set)
{
	struct watch *watch;

	while ((watch = TAILQ_FIRST(&set->queue)) && !events_of(watch))
		dequeue(watch);
	return watch;
}

static bool set_is_ready(void *argument)
{
	struct set *set = argument;

	return set_has_ready_socket(set) || set->kernel_ready;
}

/* A level-triggered watch goes to the back, to be looked at again. */
static int collect_sockets(struct set *set, struct epoll_event *to, int room)
{
	struct watch *watch, *first_again = NULL;
	int count = 0;

	while (count < room &&
	       (watch = TAILQ_FIRST(&set->queue)) != first_again) {
		uint32_t events = events_of(watch);

		dequeue(watch);
		if (!events)
			continue;
		to[count++] = (struct epoll_event){ events, watch->event.data };
		watch->spent = watch->event.events & EPOLLONESHOT;
		if (!(watch->event.events & EPOLLET)) {
			enqueue(watch);
			first_again = first_again ?: watch;
		}
	}
	return count;
}

static int collect_kernel(struct set *set, struct epoll_event *to, int room)
{
	int count = REAL(syscall)(SYS_epoll_pwait, set->kernel_half, to, room,
				  0, NULL);

	if (count > 0)
		return count;
	if (set->kernel_ready)
		watch_kernel_set(EPOLL_CTL_MOD, set->kernel_half);
	set->kernel_ready = false;
	return 0;
}

static int collect(struct set *set, struct epoll_event *to, int room)
{
	int count = 0;

	if (set->kernel_ready && !set->sockets_first)
		count = collect_kernel(set, to, room);
	set->sockets_first = count == room;
	return count + collect_sockets(set, to + count, room - count);
}

static int wait_on(struct set *set, struct epoll_event *to, int room,
		   uint64_t deadline)
{
	int result;

	if (!set || room <= 0)
		return -EINVAL;
	set->file.references++;
	do
		result = wait_until(set_is_ready, set, deadline) ?:
				 collect(set, to, room);
	while (!result);
	/* The watcher may lag, and "nothing" must be true. */
	if (result == -ETIMEDOUT)
		result = collect_kernel(set, to, room);
	release_file(&set->file);
	return result;
}

WRAP(int, epoll_wait, int fd, struct epoll_event *to, int room,
     int milliseconds)
{
	struct set *set = enter_file(fd, FILE_SET);

	if (!set)
		return REAL(epoll_wait)(fd, to, room, milliseconds);
	return leave(wait_on(set, to, room, deadline_in(milliseconds)));
}

static int wait_with_mask(int fd, struct epoll_event *to, int room,
			  uint64_t deadline, const sigset_t *mask)
{
	sigset_t before;

	enter_with_mask(mask, &before);
	return leave_with_mask(
		wait_on(find_kind(fd, FILE_SET), to, room, deadline), mask,
		&before);
}

WRAP(int, epoll_pwait, int fd, struct epoll_event *to, int room,
     int milliseconds, const sigset_t *mask)
{
	if (!find_file(fd))
		return REAL(epoll_pwait)(fd, to, room, milliseconds, mask);
	return wait_with_mask(fd, to, room, deadline_in(milliseconds), mask);
}

WRAP(int, epoll_pwait2, int fd, struct epoll_event *to, int room,
     const struct timespec *timeout, const sigset_t *mask)
{
	uint64_t deadline;

	if (!find_file(fd))
		return REAL(epoll_pwait2)(fd, to, room, timeout, mask);
	return to_libc(deadline_after(timeout, &deadline)) ?:
		       wait_with_mask(fd, to, room, deadline, mask);
}
