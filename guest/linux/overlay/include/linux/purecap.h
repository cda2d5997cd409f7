/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What generic code calls where a pure-capability process's structures differ,
 * because they hold pointers. Callers test is_purecap_task() first. Functions
 * that return int give 0 or a negative errno.
 */
#ifndef _LINUX_PURECAP_H
#define _LINUX_PURECAP_H

#include <linux/purecap_types.h>
#include <linux/signal_types.h>
#include <linux/uaccess.h>

struct epoll_event;
struct iovec;
struct user_msghdr;

/* A pointer in user memory. */
typedef struct {
	u64 bits[2];
} __aligned(16) purecap_ptr_t;

/*
 * Loads the capability at @slot, once, and gives a pointer that is checked
 * against it until the system call returns.
 */
int __must_check purecap_get_pointer(void __user **ptr,
				     const purecap_ptr_t __user *slot);

/* Whether @ptr's capability covers @size bytes, and has all of @perms. */
bool purecap_permits(const void __user *ptr, size_t size, u32 perms);

long purecap_strnlen_user(const char __user *string, long count);

/* Entry @nr of argv or envp, or an ERR_PTR(). It replaces the previous one. */
const char __user *purecap_get_arg(const void __user *vector, int nr);

int purecap_get_iovec(struct iovec *iov, const void __user *from,
		      unsigned long count);
int purecap_get_sigset_argpack(sigset_t __user **set, size_t *size,
			       const void __user *from);

struct purecap_user_msghdr {
	purecap_ptr_t msg_name;
	int msg_namelen;
	purecap_ptr_t msg_iov;
	size_t msg_iovlen;
	purecap_ptr_t msg_control;
	size_t msg_controllen;
	unsigned int msg_flags;
};

struct purecap_mmsghdr {
	struct purecap_user_msghdr msg_hdr;
	unsigned int msg_len;
};

/* Its pointers replace those of the previous message. */
int purecap_get_msghdr(struct user_msghdr *msg, const void __user *from,
		       bool receiving);

/* &ptr->member and ptr + 1, in the caller's layout of struct @type. */
#define user_member(type, ptr, member)                              \
	(is_purecap_task() ?                                        \
		 &((struct purecap_##type __user *)(ptr))->member : \
		 &(ptr)->member)
#define user_next(type, ptr)                                            \
	(is_purecap_task() ?                                            \
		 (void __user *)(ptr) + sizeof(struct purecap_##type) : \
		 (ptr) + 1)

int purecap_get_siginfo(kernel_siginfo_t *to, const void __user *from,
			const int *signo);
int purecap_put_siginfo(void __user *to, const kernel_siginfo_t *from);

/* These two leave a loan, for the new timer or epoll item to take. */
int purecap_get_sigevent(sigevent_t *event, const void __user *from);
int purecap_get_epoll_event(struct epoll_event *event, const void __user *from);

static inline void purecap_take_loan(struct purecap_loan *loan)
{
	*loan = is_purecap_task() ? current->thread.purecap.loan :
				    (struct purecap_loan){};
}

/* Returns the place of the next event, or NULL after a fault. */
void __user *purecap_put_epoll_event(__poll_t events, u64 data,
				     const struct purecap_loan *loan,
				     void __user *to);

/* Walks the robust list, and lets mm_release() reach clear_child_tid. */
void purecap_futex_exit(int (*handle_death)(u32 __user *futex,
					    struct task_struct *task, bool pi,
					    bool pending));

/* Linux's own, which it otherwise keeps to kernel/signal.c. */
int do_sigaltstack(const stack_t *ss, stack_t *oss, unsigned long sp,
		   size_t min_ss_size);

#endif /* _LINUX_PURECAP_H */
