// SPDX-License-Identifier: GPL-2.0-only
/* siginfo_t and struct sigevent, in which a union sigval is a capability. */
#include <linux/signal.h>

#include "internal.h"

struct purecap_siginfo {
	int signo;
	int error;
	int code;
	union {
		struct {
			int pid;   /* or a timer's id */
			uid_t uid; /* or its overrun */
			union {
				purecap_ptr_t value;
				struct {
					int status;
					clock_t utime;
					clock_t stime;
				};
			};
		};
		purecap_ptr_t address;
		struct {
			long band;
			int fd;
		};
		u8 padding[112];
	};
};

static_assert(sizeof(struct purecap_siginfo) == sizeof(siginfo_t));

struct purecap_sigevent {
	purecap_ptr_t value;
	int signo;
	int notify;
	int thread_id;
};

static bool has_value(enum siginfo_layout layout)
{
	return layout == SIL_RT || layout == SIL_TIMER;
}

/* Names each field of @layout in both structures, but for the value. */
#define for_each_field(layout, copy, info, user)                        \
	do {                                                            \
		switch (layout) {                                       \
		case SIL_CHLD:                                          \
			copy((info)->si_status, (user)->status);        \
			copy((info)->si_utime, (user)->utime);          \
			copy((info)->si_stime, (user)->stime);          \
			fallthrough;                                    \
		case SIL_KILL:                                          \
		case SIL_RT:                                            \
		case SIL_TIMER:                                         \
			copy((info)->si_pid, (user)->pid);              \
			copy((info)->si_uid, (user)->uid);              \
			break;                                          \
		case SIL_POLL:                                          \
			copy((info)->si_band, (user)->band);            \
			copy((info)->si_fd, (user)->fd);                \
			break;                                          \
		default:                                                \
			copy((info)->si_addr, (user)->address.bits[0]); \
		}                                                       \
	} while (0)

#define TO_USER(ours, theirs)	((theirs) = (__force typeof(theirs))(ours))
#define FROM_USER(ours, theirs) ((ours) = (__force typeof(ours))(theirs))

int purecap_put_siginfo(void __user *to, const kernel_siginfo_t *from)
{
	enum siginfo_layout layout =
		siginfo_layout(from->si_signo, from->si_code);
	struct purecap_siginfo __user *user = to;
	struct purecap_siginfo info;
	struct morello_cap value;

	memset(&info, 0, sizeof(info));
	info.signo = from->si_signo;
	info.error = from->si_errno;
	info.code = from->si_code;
	for_each_field(layout, TO_USER, from, &info);
	if (copy_to_user(user, &info, sizeof(info)))
		return -EFAULT;
	if (!has_value(layout))
		return 0;

	purecap_repay(&value, &from->si_loan, (__force u64)from->si_ptr);
	return purecap_put_cap(&user->value, &value);
}

int purecap_get_siginfo(kernel_siginfo_t *to, const void __user *from,
			const int *signo)
{
	const struct purecap_siginfo __user *user = from;
	struct purecap_siginfo info;
	enum siginfo_layout layout;
	struct morello_cap value;

	if (copy_from_user(&info, user, sizeof(info)))
		return -EFAULT;
	to->si_signo = signo ? *signo : info.signo;
	to->si_errno = info.error;
	to->si_code = info.code;
	layout = siginfo_layout(to->si_signo, to->si_code);
	for_each_field(layout, FROM_USER, to, &info);
	if (!has_value(layout))
		return 0;

	if (purecap_get_cap(&value, &user->value))
		return -EFAULT;
	to->si_ptr = (void __user *)morello_address(&value);
	purecap_lend(&to->si_loan, &value);
	return 0;
}

int purecap_get_sigevent(sigevent_t *event, const void __user *from)
{
	const struct purecap_sigevent __user *user = from;
	struct morello_cap value;

	memset(event, 0, sizeof(*event));
	if (purecap_get_cap(&value, &user->value) ||
	    get_user(event->sigev_signo, &user->signo) ||
	    get_user(event->sigev_notify, &user->notify) ||
	    get_user(event->sigev_notify_thread_id, &user->thread_id))
		return -EFAULT;
	event->sigev_value.sival_ptr = (void __user *)morello_address(&value);
	purecap_lend(&current->thread.purecap.loan, &value);
	return 0;
}

/* Linux writes the fields one by one, and only the status has moved. */
long purecap_sys_waitid(struct pt_regs *args)
{
	siginfo_t __user *native = purecap_user_arg(args, 2);
	struct purecap_siginfo __user *user = (void __user *)native;
	long err;
	int status;

	if (!user)
		return purecap_native(args);
	if (!purecap_permits(user, sizeof(*user),
			     MORELLO_PERM_LOAD | MORELLO_PERM_STORE))
		return -EFAULT;

	err = purecap_native(args);
	if (get_user(status, &native->si_status) ||
	    put_user(status, &user->status))
		return -EFAULT;
	return err;
}
