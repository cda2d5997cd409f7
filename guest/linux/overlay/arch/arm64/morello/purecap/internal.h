/* SPDX-License-Identifier: GPL-2.0-only */
/* See docs/reference/purecap-abi.md, and <asm/purecap-uaccess.h>. */
#ifndef __ARM64_PURECAP_INTERNAL_H
#define __ARM64_PURECAP_INTERNAL_H

#include <linux/ptrace.h>
#include <linux/purecap.h>
#include <linux/sched.h>

#include <asm/morello-state.h>
#include <asm/purecap.h>
#include <asm/syscall.h>

#include "../roots.h"

/* uaccess.c */

/* Whether @cap lets the process itself use @size bytes at @address so. */
bool purecap_allows(const struct morello_cap *cap, unsigned long address,
		    size_t size, u32 perms);

/* A pointer with @cap's address, checked against @cap. Null stays null. */
void __user *purecap_pointer(const struct morello_cap *cap);

/* The bare address in such a pointer. */
static inline unsigned long purecap_address(const void __user *ptr)
{
	return (unsigned long)ptr & GENMASK(VA_BITS - 1, 0);
}

/*
 * Until the next call, lets bare addresses in these pages through, and in those
 * between them and earlier ones. It is for Linux's code that takes an address
 * apart, as for the key of a futex, once the caller has checked the bytes.
 */
void purecap_allow_bare(unsigned long address, size_t size, u32 perms);

/* End every pointer, or those made since purecap_keep_pointers(). */
void purecap_reset_pointers(void);
void purecap_keep_pointers(void);
void purecap_drop_pointers(void);
void purecap_free_pointers(void);

static inline int purecap_get_cap(struct morello_cap *cap,
				  const purecap_ptr_t __user *slot)
{
	return morello_get_user(cap, (const void __user *)slot);
}

static inline int purecap_put_cap(purecap_ptr_t __user *slot,
				  const struct morello_cap *cap)
{
	return morello_put_user((void __user *)slot, cap);
}

/* saved.c. Each restores @value as a plain integer unless it is the address. */

void purecap_save(struct purecap_saved *saved, const struct morello_cap *cap);
void purecap_restore(struct morello_cap *cap, const struct purecap_saved *saved,
		     u64 value);
void purecap_lend(struct purecap_loan *loan, const struct morello_cap *cap);
void purecap_repay(struct morello_cap *cap, const struct purecap_loan *loan,
		   u64 value);

/* Registers */

/* Argument @n of the current system call. A tracer may have replaced it. */
static inline void purecap_argument(struct morello_cap *cap, int n)
{
	morello_merge(cap, &task_morello_state(current)->cregs[n],
		      current_pt_regs()->regs[n]);
}

static inline void purecap_set_register(struct pt_regs *regs, int n,
					const struct morello_cap *cap)
{
	morello_copy(&task_morello_state(current)->cregs[n], cap);
	regs->regs[n] = morello_address(cap);
}

/* Leaves the kernel as a branch to @code would, with @stack in CSP. */
void purecap_enter(struct pt_regs *regs, const struct morello_cap *code,
		   const struct morello_cap *stack);

/*
 * The system calls that differ from Linux's. In @args, the arguments that the
 * table marks are checked pointers.
 */
long purecap_sys_clone(struct pt_regs *args);
long purecap_sys_epoll_pwait(struct pt_regs *args);
long purecap_sys_futex(struct pt_regs *args);
long purecap_sys_get_robust_list(struct pt_regs *args);
long purecap_sys_inspect_pages(struct pt_regs *args);
long purecap_sys_manage_pages(struct pt_regs *args);
long purecap_sys_mmap(struct pt_regs *args);
long purecap_sys_mprotect(struct pt_regs *args);
long purecap_sys_mremap(struct pt_regs *args);
long purecap_sys_munmap(struct pt_regs *args);
long purecap_sys_rt_sigaction(struct pt_regs *args);
long purecap_sys_set_robust_list(struct pt_regs *args);
long purecap_sys_set_tid_address(struct pt_regs *args);
long purecap_sys_sigaltstack(struct pt_regs *args);
long purecap_sys_waitid(struct pt_regs *args);

/* Runs Linux's own code for the current system call. */
static inline long purecap_native(struct pt_regs *args)
{
	return sys_call_table[args->syscallno](args);
}

#define purecap_user_arg(args, n) ((void __user *)(args)->regs[n])

#endif /* __ARM64_PURECAP_INTERNAL_H */
