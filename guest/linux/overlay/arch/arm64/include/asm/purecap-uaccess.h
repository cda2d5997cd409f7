/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * User pointers of a pure-capability process.
 *
 * The kernel's pointers have 64 bits, of which a user address needs 47. When a
 * capability enters the kernel, its bounds and permissions go into the thread's
 * table of ranges, and their index into the top 16 bits of the pointer. The
 * index follows the pointer through any arithmetic and any structure, and every
 * accessor checks against that one range.
 *
 * An integer that the kernel merely takes for a pointer has no range. So code
 * that knows nothing of capabilities is either checked or fails with -EFAULT.
 */
#ifndef __ASM_PURECAP_UACCESS_H
#define __ASM_PURECAP_UACCESS_H

#include <linux/bits.h>
#include <linux/jump_label.h>
#include <linux/thread_info.h>
#include <linux/types.h>

/* Set by the first such exec. Until then, the tests below are patched out. */
DECLARE_STATIC_KEY_FALSE(purecap_used);

/* Not test_thread_flag(), so that the compiler can merge repeated tests. */
static __always_inline bool is_purecap_task(void)
{
	return IS_ENABLED(CONFIG_ARM64_MORELLO) &&
	       static_branch_unlikely(&purecap_used) &&
	       unlikely(current_thread_info()->flags & BIT(TIF_PURECAP));
}

/* Checks the bounds alone, since access_ok() is not told the direction. */
bool purecap_access_ok(const void __user *ptr, size_t size) __pure;

/* These give the bare address if the access is allowed, else one that faults. */
void __user *purecap_readable(const void __user *ptr, size_t size) __pure;
void __user *purecap_writable(const void __user *ptr, size_t size) __pure;

#define __uaccess_ptr(check, ptr, size)                           \
	((__typeof__(ptr))(is_purecap_task() ? check(ptr, size) : \
					       __uaccess_mask_ptr(ptr)))
#define uaccess_read_ptr(ptr, size)  __uaccess_ptr(purecap_readable, ptr, size)
#define uaccess_write_ptr(ptr, size) __uaccess_ptr(purecap_writable, ptr, size)

#endif /* __ASM_PURECAP_UACCESS_H */
