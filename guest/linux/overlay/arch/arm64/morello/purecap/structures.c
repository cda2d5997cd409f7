// SPDX-License-Identifier: GPL-2.0-only
/*
 * Structures that hold pointers. Each capability is loaded once, and what is
 * checked is that copy, so another thread gains nothing by changing them.
 */
#include <linux/fs.h>
#include <linux/eventpoll.h>
#include <linux/socket.h>
#include <linux/uio.h>

#include "internal.h"

/* Both an iovec and the last argument of pselect6(). */
struct purecap_buffer {
	purecap_ptr_t base;
	size_t size;
};

struct purecap_epoll_event {
	__poll_t events;
	purecap_ptr_t data;
};

static int get_buffer(void __user **base, size_t *size,
		      const struct purecap_buffer __user *from)
{
	return purecap_get_pointer(base, &from->base) ?:
		       get_user(*size, &from->size);
}

int purecap_get_iovec(struct iovec *iov, const void __user *from,
		      unsigned long count)
{
	const struct purecap_buffer __user *buffers = from;

	for (unsigned long i = 0; i < count; i++) {
		if (get_buffer(&iov[i].iov_base, &iov[i].iov_len, &buffers[i]))
			return -EFAULT;
		if ((ssize_t)iov[i].iov_len < 0)
			return -EINVAL;
	}
	return 0;
}

int purecap_get_sigset_argpack(sigset_t __user **set, size_t *size,
			       const void __user *from)
{
	return get_buffer((void __user **)set, size, from);
}

int purecap_get_msghdr(struct user_msghdr *msg, const void __user *from,
		       bool receiving)
{
	const struct purecap_user_msghdr __user *user = from;

	purecap_drop_pointers();
	if (purecap_get_pointer(&msg->msg_name, &user->msg_name) ||
	    get_user(msg->msg_namelen, &user->msg_namelen) ||
	    get_buffer((void __user **)&msg->msg_iov, &msg->msg_iovlen,
		       (const void __user *)&user->msg_iov) ||
	    get_buffer(&msg->msg_control, &msg->msg_controllen,
		       (const void __user *)&user->msg_control) ||
	    get_user(msg->msg_flags, &user->msg_flags))
		return -EFAULT;

	/* Linux would take the message, and just drop what it cannot write. */
	if (receiving && msg->msg_control && msg->msg_controllen &&
	    !purecap_permits(msg->msg_control, msg->msg_controllen,
			     MORELLO_PERM_STORE))
		return -EFAULT;
	return 0;
}

const char __user *purecap_get_arg(const void __user *vector, int nr)
{
	const purecap_ptr_t __user *slots = vector;
	void __user *string;

	purecap_drop_pointers();
	if (purecap_get_pointer(&string, &slots[nr]))
		return ERR_PTR(-EFAULT);
	return string;
}

int purecap_get_epoll_event(struct epoll_event *event, const void __user *from)
{
	const struct purecap_epoll_event __user *user = from;
	struct morello_cap data;

	if (get_user(event->events, &user->events) ||
	    purecap_get_cap(&data, &user->data))
		return -EFAULT;
	event->data = morello_address(&data);
	purecap_lend(&current->thread.purecap.loan, &data);
	return 0;
}

void __user *purecap_put_epoll_event(__poll_t events, u64 data,
				     const struct purecap_loan *loan,
				     void __user *to)
{
	struct purecap_epoll_event __user *user = to;
	struct morello_cap cap;

	purecap_repay(&cap, loan, data);
	if (put_user(events, &user->events) ||
	    purecap_put_cap(&user->data, &cap))
		return NULL;
	return user + 1;
}

/* Linux checks for room for its own events, which are smaller. */
long purecap_sys_epoll_pwait(struct pt_regs *args)
{
	int count = args->regs[2];

	if (count > 0 && !access_ok(purecap_user_arg(args, 1),
				    count * sizeof(struct purecap_epoll_event)))
		return -EFAULT;
	return purecap_native(args);
}
