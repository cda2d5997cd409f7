/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Buffers that move: pages with one holder at a time, and the same address in
 * every process. See docs/reference/buffers.md.
 *
 *	struct capio_buffers *self = capio_buffers_join("client");
 *	struct capio_member_info server;
 *	struct capio_message message;
 *
 *	capio_member_find(self, "server", &server);
 *	capio_buffer_alloc(self, &message, 1);
 *	capio_copy_to(capio_buffer_cap(self, &message), 0, "hello", 5);
 *	message.length = 5;
 *	capio_buffer_send(self, server.id, &message, 1);
 *
 * Errors are reported as in <capio/capio.h>, with the errno values of
 * <capio/buffer-ioctl.h>. Any thread may make any call, but only one at a time
 * may receive or wait. A forked child is no member, and may join anew.
 */
#ifndef CAPIO_BUFFER_H
#define CAPIO_BUFFER_H

#include <capio/buffer-types.h>
#include <capio/capio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The pool, as a member sees it. Programs may read every field. */
struct capio_buffers {
	struct morello_cap
		*caps; /* of each buffer; then of the pool and queue */
	int fd;
	uint32_t id;
	uint32_t received;	 /* how many messages have been taken */
	uint64_t device_address; /* of buffer 0, once bound */
};

/* Others can find the member by @name, which may be NULL. One a process. */
struct capio_buffers *capio_buffers_join(const char *name);
/* Frees every buffer that it holds, and @self even if the kernel refuses. */
int capio_buffers_leave(struct capio_buffers *self);

/*
 * Each user has names of its own, so no other can pose as one of its members.
 * The first finds the member of the caller's user, or else root's. The second
 * finds that of @uid, where 0 is as the first. An id means one member, for good.
 */
int capio_member_find(const struct capio_buffers *self, const char *name,
		      struct capio_member_info *member);
int capio_member_find_of(const struct capio_buffers *self, uint32_t uid,
			 const char *name, struct capio_member_info *member);
int capio_member_describe(const struct capio_buffers *self, uint32_t id,
			  struct capio_member_info *member);

/*
 * Each takes up to CAPIO_BUFFER_BATCH buffers in one system call, and does all
 * of them or none. New ones are zeroed. Once one is freed or sent, an access to
 * it raises SIGSEGV. All of its page is sent, whatever the length says.
 */
int capio_buffer_alloc(const struct capio_buffers *self,
		       struct capio_message *messages, size_t count);
int capio_buffer_free(const struct capio_buffers *self,
		      const struct capio_message *messages, size_t count);
int capio_buffer_send(const struct capio_buffers *self, uint32_t receiver,
		      const struct capio_message *messages, size_t count);

/*
 * Takes up to @room messages, with no system call, and returns how many. Each
 * buffer is now the caller's, to send or free. Anyone may have sent it.
 */
size_t capio_buffer_receive(struct capio_buffers *self,
			    struct capio_message *messages, size_t room);
/* Sleeps until there is one to take. Negative @milliseconds are for ever. */
int capio_buffer_wait(const struct capio_buffers *self, int milliseconds);

/* For capio_copy_to(), morello_load64() and their kin. It covers the page. */
static inline const struct morello_cap *capio_buffer_cap(
	const struct capio_buffers *self, const struct capio_message *message)
{
	return &self->caps[message->buffer];
}

/* The same as a C pointer. No system call takes it. */
#ifdef __CHERI_PURE_CAPABILITY__
static inline void *capio_buffer_pointer(const struct capio_buffers *self,
					 const struct capio_message *message)
{
	return capio_buffer_cap(self, message)->pointer;
}
#else
void *capio_buffer_pointer(const struct capio_buffers *self,
			   const struct capio_message *message)
	CAPIO_PURECAP_ONLY;
#endif

/*
 * For a driver behind an IOMMU. After it has bound its device, it can lend that
 * a buffer to read and write. The loan ends when the buffer is sent or freed,
 * or with the role.
 */
int capio_buffers_bind(struct capio_buffers *self, const struct capio *device);
int capio_buffer_lend(const struct capio_buffers *self,
		      const struct capio_message *messages, size_t count);

static inline uint64_t capio_buffer_device_address(
	const struct capio_buffers *self, const struct capio_message *message)
{
	return self->device_address + message->buffer * CAPIO_BUFFER_SIZE;
}

#ifdef __cplusplus
}
#endif

#endif
