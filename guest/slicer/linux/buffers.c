// SPDX-License-Identifier: GPL-2.0-only
/*
 * The requests of <capio/buffer-ioctl.h>. Those that a member makes for every
 * message take only its own lock, and the receiver's.
 */
#include <linux/ctype.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <capio/buffer-ioctl.h>

#include "buffers.h"

/* An id tells its seat. Each member of a seat has a higher one than the last. */
static struct capio_seat *seats[CAPIO_MAX_MEMBERS];
/* Seats are made as they are needed, but for the first. */
static u32 seat_count;

/* Needs capio_mutex. */
#define for_each_seat(seat)                          \
	for (struct capio_seat **_at = seats, *seat; \
	     _at < seats + seat_count && (seat = *_at); _at++)

/* For an id whose seat has not been made, one that cannot have that id. */
static struct capio_seat *seat_for(u32 id)
{
	return smp_load_acquire(&seats[id % CAPIO_MAX_MEMBERS]) ?: seats[0];
}

static struct capio_seat *add_seat(void)
{
	struct capio_seat *seat;

	if (seat_count == CAPIO_MAX_MEMBERS)
		return ERR_PTR(-EUSERS);
	seat = kzalloc(sizeof(*seat), GFP_KERNEL);
	if (!seat)
		return ERR_PTR(-ENOMEM);
	mutex_init(&seat->lock);
	init_waitqueue_head(&seat->arrivals);
	seat->info.id = seat_count;
	smp_store_release(&seats[seat_count++], seat);
	return seat;
}

/* These two need the seat's lock, or capio_mutex. */
static bool has_id(const struct capio_seat *seat, u32 id)
{
	return id && seat->member.id == id;
}

static bool is_caller(const struct capio_seat *seat, u32 self)
{
	return has_id(seat, self) && seat->view.window.mm == current->mm &&
	       seat->tgid == task_tgid(current);
}

static struct capio_seat *seat_of(const struct capio_process *process)
{
	for_each_seat(seat)
		if (seat->process == process)
			return seat;
	return NULL;
}

static struct capio_seat *seat_called(u32 uid, const char *name)
{
	for_each_seat(seat)
		if (*name && seat->process && seat->info.uid == uid &&
		    !strcasecmp(seat->info.name, name))
			return seat;
	return NULL;
}

/* A seat that has run out of ids stays empty. */
static struct capio_seat *empty_seat(void)
{
	for_each_seat(seat)
		if (!seat->process &&
		    seat->info.id <= U32_MAX - CAPIO_MAX_MEMBERS)
			return seat;
	return add_seat();
}

static bool is_name(const char name[CAPIO_NAME_SIZE])
{
	size_t i = 0;

	while (i < CAPIO_NAME_SIZE && name[i] && isascii(name[i]) &&
	       (isalnum(name[i]) || strchr(".-_", name[i])))
		i++;
	return i < CAPIO_NAME_SIZE && !name[i];
}

static void set_id(struct capio_seat *seat, u32 id)
{
	guard(mutex)(&seat->lock);
	WRITE_ONCE(seat->member.id, id);
}

static void note_role(struct capio_seat *seat)
{
	guard(mutex)(&seat->lock);
	capio_member_set_role(&seat->member,
			      capio_first_owner(&capio_slicer, seat->process));
}

static void vacate(struct capio_seat *seat)
{
	set_id(seat, 0);
	wake_up_all(&seat->arrivals);
	capio_pool_close(seat);
	seat->process = NULL;
}

/* With no right to load or store a capability, as the window's root has none. */
static int put_view(u64 slot, const struct capio_seat *seat, size_t offset,
		    size_t size, u32 perms)
{
	const struct morello_window *window = &seat->view.window;
	struct morello_cap cap;

	if (!morello_derive(&cap, &window->root, window->start + offset, size,
			    MORELLO_PERM_GLOBAL | perms))
		return -ERANGE;
	return morello_put_user(u64_to_user_ptr(slot), &cap);
}

static int take_seat(struct capio_process *process,
		     const struct capio_join_request *request, u32 __user *self)
{
	u32 uid = capio_port_user();
	struct capio_seat *seat;
	int err;

	if (seat_of(process))
		return -EEXIST;
	if (seat_called(uid, request->name))
		return -EADDRINUSE;
	seat = empty_seat();
	if (IS_ERR(seat))
		return PTR_ERR(seat);
	err = capio_pool_open(seat);
	if (err)
		return err;

	seat->process = process;
	seat->tgid = task_tgid(current);
	seat->info.id += CAPIO_MAX_MEMBERS;
	seat->info.pid = capio_process_pid(process);
	seat->info.uid = uid;
	strscpy_pad(seat->info.name, request->name);
	if (put_view(request->pool, seat, 0, CAPIO_POOL_SIZE,
		     MORELLO_PERM_LOAD | MORELLO_PERM_STORE) ||
	    put_view(request->queue, seat, CAPIO_POOL_SIZE,
		     sizeof(struct capio_queue), MORELLO_PERM_LOAD) ||
	    put_user(seat->info.id, self)) {
		vacate(seat);
		return -EFAULT;
	}
	note_role(seat);
	set_id(seat, seat->info.id);
	return 0;
}

static int join(struct capio_join_request __user *user)
{
	struct capio_join_request request;
	struct capio_process *process;
	int err;

	if (capio_get_request(&request, user, CAPIO_IOC_JOIN))
		return -EFAULT;
	if (request.reserved || !is_name(request.name))
		return -EINVAL;
	process = capio_process_get();
	if (IS_ERR(process))
		return PTR_ERR(process);
	err = take_seat(process, &request,
			capio_user_field(user, CAPIO_IOC_JOIN, self));
	capio_process_put(process);
	return err;
}

static int leave(u32 __user *user)
{
	struct capio_process *process;
	u32 self;

	if (get_user(self, user))
		return -EFAULT;
	if (!is_caller(seat_for(self), self))
		return -ENOTCONN;
	process = seat_for(self)->process;
	vacate(seat_for(self));
	capio_process_put(process);
	return 0;
}

static int look_up(struct capio_member_info __user *user)
{
	const struct capio_seat *seat;
	struct capio_member_info info;

	if (copy_from_user(&info, user, sizeof(info)))
		return -EFAULT;
	if (!info.id && !is_name(info.name))
		return -EINVAL;
	if (info.id)
		seat = seat_for(info.id);
	else if (info.uid)
		seat = seat_called(info.uid, info.name);
	else
		seat = seat_called(capio_port_user(), info.name) ?:
			       seat_called(0, info.name);
	if (!seat || (info.id && !has_id(seat, info.id)))
		return -ESRCH;
	return copy_to_user(user, &seat->info, sizeof(info)) ? -EFAULT : 0;
}

static int bind(struct capio_bind_request __user *user)
{
	struct capio_bind_request request;
	struct capio_owner *owner;
	struct capio_pci *device;
	struct capio_seat *seat;

	if (capio_get_request(&request, user, CAPIO_IOC_BIND))
		return -EFAULT;
	if (request.reserved)
		return -EINVAL;
	seat = seat_for(request.self);
	if (!is_caller(seat, request.self))
		return -ENOTCONN;
	owner = capio_calling_owner(request.token);
	if (IS_ERR(owner))
		return PTR_ERR(owner);
	if (owner->process != seat->process)
		return -EPERM;
	device = capio_pci_borrower(owner);
	if (IS_ERR(device))
		return PTR_ERR(device);
	if (seat->device && seat->device != device)
		return -EBUSY;
	if (put_user(capio_pci_buffer_iova(0),
		     capio_user_field(user, CAPIO_IOC_BIND, address)))
		return -EFAULT;

	guard(mutex)(&seat->lock);
	seat->device = device;
	return 0;
}

void capio_buffers_unbind(const struct capio_pci *device)
{
	lockdep_assert_held(&capio_mutex);
	for_each_seat(seat) {
		if (seat->device != device)
			continue;
		guard(mutex)(&seat->lock);
		capio_member_recall(&seat->member);
		seat->device = NULL;
	}
}

static int send(const struct capio_batch_request *request,
		const struct capio_message *messages)
{
	struct capio_seat *from = seat_for(request->self);
	struct capio_seat *to = seat_for(request->receiver);
	int err;

	/* Of two ids for one seat, at most one is live. */
	if (from == to && request->self == request->receiver)
		return -EINVAL;
	if (from == to)
		return READ_ONCE(from->member.id) == request->self ? -ESRCH :
								     -ENOTCONN;
	mutex_lock(&min(from, to)->lock);
	mutex_lock_nested(&max(from, to)->lock, SINGLE_DEPTH_NESTING);
	if (!is_caller(from, request->self))
		err = -ENOTCONN;
	else if (!has_id(to, request->receiver))
		err = -ESRCH;
	else
		err = capio_member_send(&from->member, &to->member, messages,
					request->count);
	mutex_unlock(&from->lock);
	mutex_unlock(&to->lock);
	return err;
}

static int serve_alone(unsigned int command,
		       const struct capio_batch_request *request,
		       struct capio_message *messages)
{
	struct capio_seat *seat = seat_for(request->self);

	if (request->receiver)
		return -EINVAL;
	guard(mutex)(&seat->lock);
	if (!is_caller(seat, request->self))
		return -ENOTCONN;
	if (command == CAPIO_IOC_ALLOC)
		return capio_member_alloc(&seat->member, messages,
					  request->count);
	if (command == CAPIO_IOC_FREE)
		return capio_member_free(&seat->member, messages,
					 request->count);
	return capio_member_lend(&seat->member, messages, request->count);
}

static int serve_batch(unsigned int command, const void __user *user)
{
	struct capio_message messages[CAPIO_BUFFER_BATCH];
	struct capio_batch_request request;
	void __user *array;
	size_t size;
	int err;

	if (capio_get_request(&request, user, command))
		return -EFAULT;
	if (request.reserved || request.count > CAPIO_BUFFER_BATCH)
		return -EINVAL;
	array = u64_to_user_ptr(request.messages);
	size = request.count * sizeof(*messages);

	if (command == CAPIO_IOC_ALLOC) {
		err = serve_alone(command, &request, messages);
		if (err || !copy_to_user(array, messages, size))
			return err;
		serve_alone(CAPIO_IOC_FREE, &request, messages);
		return -EFAULT;
	}
	if (copy_from_user(messages, array, size))
		return -EFAULT;
	if (command == CAPIO_IOC_SEND)
		return send(&request, messages);
	return serve_alone(command, &request, messages);
}

static int await(const struct capio_wait_request __user *user)
{
	struct capio_wait_request request;
	struct capio_seat *seat;
	bool seated;
	long left;

	if (copy_from_user(&request, user, sizeof(request)))
		return -EFAULT;
	seat = seat_for(request.self);
	mutex_lock(&seat->lock);
	seated = is_caller(seat, request.self);
	mutex_unlock(&seat->lock);
	if (!seated)
		return -ENOTCONN;

	left = wait_event_interruptible_timeout(
		seat->arrivals,
		READ_ONCE(seat->member.posted) != request.posted ||
			READ_ONCE(seat->member.id) != request.self,
		request.milliseconds < 0 ?
			MAX_SCHEDULE_TIMEOUT :
			(long)msecs_to_jiffies(request.milliseconds));
	if (left <= 0)
		return left ? -EINTR : -ETIMEDOUT;
	return READ_ONCE(seat->member.id) == request.self ? 0 : -ENOTCONN;
}

static int serve_under_mutex(unsigned int command, void __user *arg)
{
	switch (command) {
	case CAPIO_IOC_JOIN:
		return join(arg);
	case CAPIO_IOC_LEAVE:
		return leave(arg);
	case CAPIO_IOC_LOOK_UP:
		return look_up(arg);
	case CAPIO_IOC_BIND:
		return bind(arg);
	default:
		return -ENOTTY;
	}
}

static long serve(unsigned int command, void __user *arg)
{
	int err;

	switch (command) {
	case CAPIO_IOC_ALLOC:
	case CAPIO_IOC_FREE:
	case CAPIO_IOC_SEND:
	case CAPIO_IOC_LEND:
		return serve_batch(command, arg);
	case CAPIO_IOC_WAIT:
		return await(arg);
	}
	if (mutex_lock_killable(&capio_mutex))
		return -EINTR;
	err = serve_under_mutex(command, arg);
	mutex_unlock(&capio_mutex);
	return err;
}

int capio_buffers_show(struct seq_file *file, void *unused)
{
	guard(mutex)(&capio_mutex);
	for_each_seat(seat) {
		if (!seat->process)
			continue;
		guard(mutex)(&seat->lock);
		seq_printf(
			file, "member %u %d 0x%lx 0x%llx 0x%lx %u %s\n",
			seat->info.id, seat->info.pid, seat->view.window.start,
			(u64)virt_to_phys(seat->member.queue), CAPIO_QUEUE_SIZE,
			seat->member.changes, seat->info.name);
		capio_pool_show(file, seat);
	}
	capio_pool_show(file, NULL);
	return 0;
}

static int init(void)
{
	return PTR_ERR_OR_ZERO(add_seat());
}

static void roles_changed(const struct capio_process *process)
{
	struct capio_seat *seat = seat_of(process);

	if (seat)
		note_role(seat);
}

static bool holds(const struct capio_process *process)
{
	return seat_of(process);
}

static void end(struct capio_process *process)
{
	struct capio_seat *seat = seat_of(process);

	if (seat)
		vacate(seat);
}

const struct capio_service capio_buffer_service = {
	.first_request = 0x20,
	.init = init,
	.ioctl = serve,
	.roles_changed = roles_changed,
	.holds = holds,
	.end = end,
};
