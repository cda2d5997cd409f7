// SPDX-License-Identifier: GPL-2.0-only
/* The table of ranges. See <asm/purecap-uaccess.h>. */
#include <linux/export.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/swab.h>

#include "internal.h"

/* The range of a bare address, which is empty in all but a few calls. */
#define BARE 0
/* Beyond any table. A pointer with this index also faults if it is used. */
#define NO_RANGE 0x7f00

#define INLINE_RANGES ARRAY_SIZE(current->thread.purecap.ranges)

/* Small indices take only the top byte, which untagged_addr() removes. */
static void __user *with_index(unsigned long address, u16 index)
{
	return (void __user *)(address | (u64)swab16(index) << VA_BITS);
}

static struct purecap_range *range_at(unsigned int index)
{
	struct purecap_thread *thread = &current->thread.purecap;

	if (likely(index < INLINE_RANGES))
		return &thread->ranges[index];
	return &thread->more_ranges[index - INLINE_RANGES];
}

static bool range_allows(const struct purecap_range *range,
			 unsigned long address, size_t size, u32 perms)
{
	return address >= range->base && address <= range->end &&
	       size <= range->end - address && (range->perms & perms) == perms;
}

/* Windows lie above TASK_SIZE, and stay closed to system calls. */
static bool decode(struct purecap_range *range, const struct morello_cap *cap)
{
	if (!morello_tag(cap) || morello_sealed(cap))
		return false;

	range->base = morello_base(cap);
	range->end = min(range->base + morello_length(cap), TASK_SIZE_MAX);
	range->perms = morello_perms(cap);
	return true;
}

bool purecap_allows(const struct morello_cap *cap, unsigned long address,
		    size_t size, u32 perms)
{
	struct purecap_range range;

	return decode(&range, cap) &&
	       range_allows(&range, address, size, perms);
}

static bool make_room(struct purecap_thread *thread)
{
	struct purecap_range *more;

	if (likely(thread->nr_ranges < INLINE_RANGES))
		return true;
	if (thread->nr_ranges >= NO_RANGE)
		return false;

	more = krealloc_array(thread->more_ranges,
			      roundup_pow_of_two(thread->nr_ranges),
			      sizeof(*more), GFP_KERNEL);
	if (more)
		thread->more_ranges = more;
	return more;
}

void __user *purecap_pointer(const struct morello_cap *cap)
{
	struct purecap_thread *thread = &current->thread.purecap;
	unsigned long address = cap->bits[0];

	if (!address)
		return NULL;
	if (address > TASK_SIZE_MAX || !make_room(thread) ||
	    !decode(range_at(thread->nr_ranges), cap))
		return with_index(0, NO_RANGE);
	return with_index(address, thread->nr_ranges++);
}

int purecap_get_pointer(void __user **ptr, const purecap_ptr_t __user *slot)
{
	struct morello_cap cap;

	if (purecap_get_cap(&cap, slot))
		return -EFAULT;
	*ptr = purecap_pointer(&cap);
	return 0;
}
EXPORT_SYMBOL_GPL(purecap_get_pointer);

void purecap_allow_bare(unsigned long address, size_t size, u32 perms)
{
	struct purecap_range *bare = range_at(BARE);
	unsigned long page = address & PAGE_MASK;

	bare->base = bare->end ? min(bare->base, page) : page;
	bare->end = max(bare->end, PAGE_ALIGN(address + size));
	bare->perms = perms;
}

void purecap_reset_pointers(void)
{
	*range_at(BARE) = (struct purecap_range){};
	current->thread.purecap.nr_ranges = BARE + 1;
}

void purecap_keep_pointers(void)
{
	struct purecap_thread *thread = &current->thread.purecap;

	thread->nr_arguments = thread->nr_ranges;
}

void purecap_drop_pointers(void)
{
	struct purecap_thread *thread = &current->thread.purecap;

	thread->nr_ranges = thread->nr_arguments;
}

/* The arguments stay, since restart_syscall() goes on with them. */
void purecap_free_pointers(void)
{
	struct purecap_thread *thread = &current->thread.purecap;

	if (likely(!thread->more_ranges))
		return;
	purecap_drop_pointers();
	kfree(thread->more_ranges);
	thread->more_ranges = NULL;
}

bool purecap_permits(const void __user *ptr, size_t size, u32 perms)
{
	u16 index = swab16((unsigned long)ptr >> VA_BITS);

	return index < current->thread.purecap.nr_ranges &&
	       range_allows(range_at(index), purecap_address(ptr), size, perms);
}

bool purecap_access_ok(const void __user *ptr, size_t size)
{
	return !size || purecap_permits(ptr, size, 0);
}
EXPORT_SYMBOL(purecap_access_ok);

static void __user *checked(const void __user *ptr, size_t size, u32 perms)
{
	if (!purecap_permits(ptr, size, perms))
		return with_index(0, NO_RANGE);
	return (void __user *)purecap_address(ptr);
}

void __user *purecap_readable(const void __user *ptr, size_t size)
{
	return checked(ptr, size, MORELLO_PERM_LOAD);
}
EXPORT_SYMBOL(purecap_readable);

void __user *purecap_writable(const void __user *ptr, size_t size)
{
	return checked(ptr, size, MORELLO_PERM_STORE);
}
EXPORT_SYMBOL(purecap_writable);

/* Linux's own reads whole words, on both sides of the string. */
long purecap_strnlen_user(const char __user *string, long count)
{
	for (long length = 0; length < count; length++) {
		char c;

		if (get_user(c, string + length))
			return 0;
		if (!c)
			return length + 1;
	}
	return count + 1;
}
