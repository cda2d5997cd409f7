// SPDX-License-Identifier: GPL-2.0-only
/* The only copies in the kernel that keep tags. */
#include <linux/align.h>
#include <linux/export.h>
#include <linux/uaccess.h>

#include <asm/morello-hooks.h>
#include <asm/morello.h>
#include <asm/page.h>

static bool user_slot_ok(const struct morello_cap __user *slot)
{
	return IS_ALIGNED((unsigned long)slot, sizeof(*slot)) &&
	       access_ok(slot, sizeof(*slot));
}

/* clang-format off */

int morello_get_user(struct morello_cap *dst,
		     const struct morello_cap __user *src)
{
	int err = 0;
	u64 cap;

	might_fault();
	if (!user_slot_ok(src))
		return -EFAULT;

	uaccess_ttbr0_enable();
	asm volatile(
	"1:"	MORELLO_LDTR(%[cap], %[src])
		MORELLO_STR(%[cap], %[dst], 0)
	"2:\n"
	_ASM_EXTABLE_UACCESS_ERR(1b, 2b, %w[err])
	: [err] "+r" (err), [cap] "=&r" (cap)
	: [dst] "r" (dst), [src] "r" (uaccess_mask_ptr(src))
	: "memory");
	uaccess_ttbr0_disable();

	return err;
}
EXPORT_SYMBOL_GPL(morello_get_user);

int morello_put_user(struct morello_cap __user *dst,
		     const struct morello_cap *src)
{
	int err = 0;
	u64 cap;

	might_fault();
	if (!user_slot_ok(dst))
		return -EFAULT;

	uaccess_ttbr0_enable();
	asm volatile(
		MORELLO_LDR(%[cap], %[src], 0)
	"1:"	MORELLO_STTR(%[cap], %[dst])
	"2:\n"
	_ASM_EXTABLE_UACCESS_ERR(1b, 2b, %w[err])
	: [err] "+r" (err), [cap] "=&r" (cap)
	: [dst] "r" (uaccess_mask_ptr(dst)), [src] "r" (src)
	: "memory");
	uaccess_ttbr0_disable();

	return err;
}
EXPORT_SYMBOL_GPL(morello_put_user);

void morello_copy_page(void *to, const void *from)
{
	u64 a, b;

	for (size_t done = 0; done < PAGE_SIZE; done += 64)
		asm volatile(
			MORELLO_LDP(%[a], %[b], %[from], 0)
			MORELLO_STP(%[a], %[b], %[to], 0)
			MORELLO_LDP(%[a], %[b], %[from], 32)
			MORELLO_STP(%[a], %[b], %[to], 32)
		: [a] "=&r" (a), [b] "=&r" (b)
		: [to] "r" (to + done), [from] "r" (from + done)
		: "memory");
}

/* clang-format on */
