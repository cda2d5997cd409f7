// SPDX-License-Identifier: BSD-2-Clause
/* The requests of <capio/buffer-ioctl.h>, and the reading end of the queue. */
#include <capio/buffer-ioctl.h>
#include <capio/buffer.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define TEXT_OF(text) #text
#define TEXT(number)  TEXT_OF(number)

enum {
	POOL = CAPIO_BUFFER_COUNT,
	QUEUE,
	SLOTS
};

static const char *explain(int error)
{
	switch (error) {
	case ENOTCONN:
		return "this process is not that member";
	case ESRCH:
		return "there is no such member";
	case EEXIST:
		return "this address space has joined already";
	case EADDRINUSE:
		return "another member of this user has that name";
	case EUSERS:
		return "there are " TEXT(CAPIO_MAX_MEMBERS) " members already";
	case EMSGSIZE:
		return "a length is past " TEXT(CAPIO_BUFFER_SIZE);
	case EDQUOT:
		return "a member holds at most " TEXT(
			CAPIO_BUFFER_QUOTA) ", and what is reserved for roles is only for them";
	case ENOMEM:
		return "the pool, or memory, is used up";
	case ENXIO:
		return "no device is bound, or its role has ended";
	case EOPNOTSUPP:
		return "no IOMMU confines it";
	case EACCES:
		return "the role drives none of its queues";
	case EBUSY:
		return "another device is bound";
	default:
		return strerror(error);
	}
}

static int copy_name(char copy[CAPIO_NAME_SIZE], const char *name)
{
	if (strlen(name) >= CAPIO_NAME_SIZE)
		return capio_fail(ENAMETOOLONG,
				  "a member's name has at most %d characters",
				  CAPIO_NAME_SIZE - 1);
	strcpy(copy, name);
	return 0;
}

static int refused_name(const char *action, const char *name)
{
	return capio_fail(
		errno, "cannot %s \"%s\": %s", action, name,
		errno == EINVAL ?
			"a name has only letters, digits, '.', '-' and '_'" :
			explain(errno));
}

static int join(struct capio_buffers *self, const char *name)
{
	struct morello_cap *caps = self->caps;
	struct capio_join_request request = {
		.pool = (uintptr_t)&caps[POOL],
		.queue = (uintptr_t)&caps[QUEUE],
	};

	if (copy_name(request.name, name))
		return -1;
	self->fd = open(CAPIO_DEVICE_PATH, O_RDWR | O_CLOEXEC);
	if (self->fd < 0)
		return capio_fail(errno, "%s: %m", CAPIO_DEVICE_PATH);
	if (ioctl(self->fd, CAPIO_IOC_JOIN, &request))
		return refused_name("join as", name);
	self->id = request.self;
	for (size_t i = 0; i < CAPIO_BUFFER_COUNT; i++)
		morello_derive(&caps[i], &caps[POOL],
			       morello_base(&caps[POOL]) +
				       i * CAPIO_BUFFER_SIZE,
			       CAPIO_BUFFER_SIZE, MORELLO_PERM_ALL);
	return 0;
}

static void destroy(struct capio_buffers *self)
{
	int error = errno;

	if (self->fd >= 0)
		close(self->fd);
	free(self->caps);
	free(self);
	errno = error;
}

struct capio_buffers *capio_buffers_join(const char *name)
{
	struct morello_cap *caps = capio_alloc_slots(SLOTS * sizeof(*caps));
	struct capio_buffers *self = caps ? malloc(sizeof(*self)) : NULL;

	if (!self) {
		free(caps);
		capio_fail(ENOMEM, "cannot join: %m");
		return NULL;
	}
	*self = (struct capio_buffers){ .caps = caps, .fd = -1 };
	if (!join(self, name ?: ""))
		return self;
	destroy(self);
	return NULL;
}

int capio_buffers_leave(struct capio_buffers *self)
{
	int result = 0;

	if (ioctl(self->fd, CAPIO_IOC_LEAVE, &self->id))
		result = capio_fail(errno, "cannot leave: %s", explain(errno));
	destroy(self);
	return result;
}

int capio_member_find_of(const struct capio_buffers *self, uint32_t uid,
			 const char *name, struct capio_member_info *member)
{
	struct capio_member_info found = { .uid = uid };

	if (copy_name(found.name, name))
		return -1;
	if (ioctl(self->fd, CAPIO_IOC_LOOK_UP, &found))
		return refused_name("find", name);
	*member = found;
	return 0;
}

int capio_member_find(const struct capio_buffers *self, const char *name,
		      struct capio_member_info *member)
{
	return capio_member_find_of(self, 0, name, member);
}

int capio_member_describe(const struct capio_buffers *self, uint32_t id,
			  struct capio_member_info *member)
{
	struct capio_member_info found = { .id = id };

	if (ioctl(self->fd, CAPIO_IOC_LOOK_UP, &found))
		return capio_fail(errno, "cannot describe member %u: %s", id,
				  explain(errno));
	*member = found;
	return 0;
}

static int request_batch(const struct capio_buffers *self, const char *action,
			 unsigned long command, uint32_t receiver,
			 const struct capio_message *messages, size_t count)
{
	struct capio_batch_request request = {
		.messages = (uintptr_t)messages,
		.count = count,
		.self = self->id,
		.receiver = receiver,
	};
	const char *why;

	if (count > CAPIO_BUFFER_BATCH) {
		errno = EINVAL;
		why = "a call takes at most " TEXT(CAPIO_BUFFER_BATCH);
	} else if (!count || !ioctl(self->fd, command, &request)) {
		return 0;
	} else if (errno == EPERM) {
		why = "this member does not hold one, or names it twice";
	} else if (errno == EINVAL && receiver == self->id) {
		why = "the receiver is this member itself";
	} else {
		why = explain(errno);
	}
	return capio_fail(errno, "cannot %s %zu buffer%s: %s", action, count,
			  count == 1 ? "" : "s", why);
}

int capio_buffer_alloc(const struct capio_buffers *self,
		       struct capio_message *messages, size_t count)
{
	return request_batch(self, "allocate", CAPIO_IOC_ALLOC, 0, messages,
			     count);
}

int capio_buffer_free(const struct capio_buffers *self,
		      const struct capio_message *messages, size_t count)
{
	return request_batch(self, "free", CAPIO_IOC_FREE, 0, messages, count);
}

int capio_buffer_send(const struct capio_buffers *self, uint32_t receiver,
		      const struct capio_message *messages, size_t count)
{
	return request_batch(self, "send", CAPIO_IOC_SEND, receiver, messages,
			     count);
}

int capio_buffer_lend(const struct capio_buffers *self,
		      const struct capio_message *messages, size_t count)
{
	return request_batch(self, "lend", CAPIO_IOC_LEND, 0, messages, count);
}

static uint32_t unread(const struct capio_buffers *self)
{
	return morello_load32(&self->caps[QUEUE],
			      offsetof(struct capio_queue, posted)) -
	       self->received;
}

size_t capio_buffer_receive(struct capio_buffers *self,
			    struct capio_message *messages, size_t room)
{
	size_t count = unread(self);

	if (!count)
		return 0;
	if (count > room)
		count = room;
	/* The ISB keeps the table walks for the buffers after the count too. */
	__asm__ volatile("dmb ishld; isb" ::: "memory");
	for (size_t i = 0; i < count; i++)
		morello_read(&messages[i], &self->caps[QUEUE],
			     self->received++ % CAPIO_BUFFER_QUOTA *
				     sizeof(*messages),
			     sizeof(*messages));
	return count;
}

int capio_buffer_wait(const struct capio_buffers *self, int milliseconds)
{
	struct capio_wait_request request = {
		.self = self->id,
		.posted = self->received,
		.milliseconds = milliseconds,
	};

	while (!unread(self))
		if (ioctl(self->fd, CAPIO_IOC_WAIT, &request))
			return capio_fail(errno, "no buffer came: %s",
					  explain(errno));
	return 0;
}

int capio_buffers_bind(struct capio_buffers *self, const struct capio *device)
{
	struct capio_bind_request request = {
		.token = (uintptr_t)&device->token,
		.self = self->id,
	};

	if (ioctl(self->fd, CAPIO_IOC_BIND, &request))
		return capio_fail(
			errno, "%s: cannot bind it for loans: %s",
			device->device,
			errno == EPERM ?
				"the token is not this process's live one" :
				explain(errno));
	self->device_address = request.address;
	return 0;
}
