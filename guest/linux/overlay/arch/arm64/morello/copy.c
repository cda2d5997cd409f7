// SPDX-License-Identifier: GPL-2.0-only
/* The only copies in the kernel that keep tags. */
#include <linux/align.h>
#include <linux/export.h>
#include <linux/purecap.h>
#include <linux/uaccess.h>

#include <asm/morello-hooks.h>
#include <asm/morello-state.h>
#include <asm/morello.h>
#include <asm/page.h>

static bool user_slot_ok(const struct morello_cap __user *slot)
{
	return IS_ALIGNED((unsigned long)slot, sizeof(*slot)) &&
	       access_ok(slot, sizeof(*slot));
}

/* What a load through a pure-capability process's own pointer would give. */
static void restrict_loaded(struct morello_cap *cap, const void __user *slot)
{
	if (!morello_tag(cap) ||
	    purecap_permits(slot, sizeof(*cap),
			    MORELLO_PERM_LOAD_CAP | MORELLO_PERM_MUTABLE_LOAD))
		return;

	if (!purecap_permits(slot, sizeof(*cap), MORELLO_PERM_LOAD_CAP))
		morello_set_bits(cap, cap->bits[0], cap->bits[1]);
	else if (!morello_sealed(cap))
		morello_clear_perms(cap, cap,
				    MORELLO_PERM_STORE |
					    MORELLO_PERM_STORE_CAP |
					    MORELLO_PERM_STORE_LOCAL_CAP |
					    MORELLO_PERM_MUTABLE_LOAD);
}

static bool may_store(const struct morello_cap *cap, const void __user *slot)
{
	u32 perms = MORELLO_PERM_STORE_CAP;

	if (!(morello_perms(cap) & MORELLO_PERM_GLOBAL))
		perms |= MORELLO_PERM_STORE_LOCAL_CAP;
	return !morello_tag(cap) || purecap_permits(slot, sizeof(*cap), perms);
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
	: [dst] "r" (dst), [src] "r" (uaccess_read_ptr(src, sizeof(*src)))
	: "memory");
	uaccess_ttbr0_disable();

	if (is_purecap_task() && !err)
		restrict_loaded(dst, src);
	return err;
}
EXPORT_SYMBOL_GPL(morello_get_user);

int morello_put_user(struct morello_cap __user *dst,
		     const struct morello_cap *src)
{
	int err = 0;
	u64 cap;

	might_fault();
	if (!user_slot_ok(dst) || (is_purecap_task() && !may_store(src, dst)))
		return -EFAULT;

	uaccess_ttbr0_enable();
	asm volatile(
		MORELLO_LDR(%[cap], %[src], 0)
	"1:"	MORELLO_STTR(%[cap], %[dst])
	"2:\n"
	_ASM_EXTABLE_UACCESS_ERR(1b, 2b, %w[err])
	: [err] "+r" (err), [cap] "=&r" (cap)
	: [dst] "r" (uaccess_write_ptr(dst, sizeof(*dst))), [src] "r" (src)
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
