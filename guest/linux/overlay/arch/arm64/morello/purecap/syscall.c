// SPDX-License-Identifier: GPL-2.0-only
/* From the capabilities in a caller's registers to checked pointers. */
#include <linux/in.h>
#include <linux/nospec.h>
#include <linux/prctl.h>
#include <linux/sockios.h>
#include <linux/tcp.h>

#include <asm/unistd.h>

#include "internal.h"

#define NR_ARGUMENTS 6
#define P(n)	     BIT(n)
#define MAYBE(n)     (P(n) | BIT(NR_ARGUMENTS + (n)))

/* Linux would misread struct ifconf, and answer as if it had no buffer. */
static long purecap_sys_ioctl(struct pt_regs *args)
{
	return (u32)args->regs[1] == SIOCGIFCONF ? -EOPNOTSUPP :
						   purecap_native(args);
}

/* That option maps pages at an address that is an integer. */
static long purecap_sys_getsockopt(struct pt_regs *args)
{
	if ((int)args->regs[1] == IPPROTO_TCP &&
	    (int)args->regs[2] == TCP_ZEROCOPY_RECEIVE)
		return -ENOPROTOOPT;
	return purecap_native(args);
}

/* Others take addresses, such as the one that /proc/self/cmdline reads from. */
static long purecap_sys_prctl(struct pt_regs *args)
{
	switch ((int)args->regs[0]) {
	case PR_CAPBSET_DROP:
	case PR_CAPBSET_READ:
	case PR_CAP_AMBIENT:
	case PR_GET_CHILD_SUBREAPER:
	case PR_GET_DUMPABLE:
	case PR_GET_KEEPCAPS:
	case PR_GET_NAME:
	case PR_GET_NO_NEW_PRIVS:
	case PR_GET_PDEATHSIG:
	case PR_GET_SECUREBITS:
	case PR_GET_TIMERSLACK:
	case PR_SET_CHILD_SUBREAPER:
	case PR_SET_DUMPABLE:
	case PR_SET_KEEPCAPS:
	case PR_SET_NAME:
	case PR_SET_NO_NEW_PRIVS:
	case PR_SET_PDEATHSIG:
	case PR_SET_SECUREBITS:
	case PR_SET_TIMERSLACK:
		return purecap_native(args);
	default:
		return -EINVAL;
	}
}

static const struct {
	long (*run)(struct pt_regs *args);
	u16 pointers;
} calls[__NR_syscalls] = {
#define NATIVE(name, pointers) [__NR_##name] = { purecap_native, pointers },
#define WRAPPED(name, wrapper, pointers) \
	[__NR_##name] = { purecap_sys_##wrapper, pointers },
#include "syscall-table.h"
};

static void convert(struct pt_regs *args, u16 pointers)
{
	purecap_reset_pointers();
	for (int n = 0; n < NR_ARGUMENTS; n++) {
		struct morello_cap cap;

		if (!(pointers & P(n)))
			continue;
		purecap_argument(&cap, n);
		if ((pointers & MAYBE(n)) == P(n) || morello_tag(&cap))
			args->regs[n] = (u64)purecap_pointer(&cap);
	}
	purecap_keep_pointers();
}

long purecap_syscall(struct pt_regs *regs, unsigned int nr)
{
	/* A copy, so that the caller and its tracer never see an index. */
	struct pt_regs args __uninitialized;
	long result;

	if (nr >= __NR_syscalls)
		return -ENOSYS;
	nr = array_index_nospec(nr, __NR_syscalls);
	if (!calls[nr].run)
		return -ENOSYS;

	memcpy(args.regs, regs->regs, NR_ARGUMENTS * sizeof(args.regs[0]));
	args.syscallno = nr;
	/* That one goes on with the pointers of the call that it restarts. */
	if (nr != __NR_restart_syscall)
		convert(&args, calls[nr].pointers);
	result = calls[nr].run(&args);
	purecap_free_pointers();
	return result;
}
