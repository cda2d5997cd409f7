// SPDX-License-Identifier: GPL-2.0-only
/*
 * System calls that act on mappings. A capability for new addresses comes from
 * the root. Every other is derived from the one that the caller presents.
 */
#include <linux/mm.h>
#include <linux/mman.h>

#include "bounds.h"
#include "internal.h"

/* PROT_MAX() */
#define PROT_MAX_SHIFT 16
#define PROT_ACCESS    (PROT_READ | PROT_WRITE | PROT_EXEC)

#define CAP_TRANSFER_PERMS                                   \
	(MORELLO_PERM_LOAD_CAP | MORELLO_PERM_MUTABLE_LOAD | \
	 MORELLO_PERM_STORE_CAP | MORELLO_PERM_STORE_LOCAL_CAP)

static vm_fault_t padding_fault(const struct vm_special_mapping *mapping,
				struct vm_area_struct *vma,
				struct vm_fault *vmf)
{
	return VM_FAULT_SIGSEGV;
}

/* Keeps other mappings out of the rest of a capability's bounds. */
static const struct vm_special_mapping padding = {
	.name = "[padding]",
	.fault = padding_fault,
};

static int install_padding(unsigned long start, unsigned long size)
{
	if (!size)
		return 0;
	return PTR_ERR_OR_ZERO(_install_special_mapping(
		current->mm, start, size, VM_DONTDUMP, &padding));
}

/* Unless another mapping has taken its place. */
static void remove_padding(unsigned long start)
{
	struct vm_area_struct *vma;

	mmap_write_lock(current->mm);
	vma = vma_lookup(current->mm, start);
	if (vma && vma_is_special_mapping(vma, &padding))
		remove_special_mapping(vma);
	mmap_write_unlock(current->mm);
}

/* The size of the padding at @end, if that is @cap's own. */
static unsigned long padding_at(const struct morello_cap *cap,
				unsigned long end)
{
	struct vm_area_struct *vma;
	unsigned long size = 0;

	if (end >= morello_base(cap) + morello_length(cap))
		return 0;

	mmap_read_lock(current->mm);
	vma = vma_lookup(current->mm, end);
	if (vma && vma_is_special_mapping(vma, &padding))
		size = vma->vm_end - end;
	mmap_read_unlock(current->mm);
	return purecap_allows(cap, end, size, 0) ? size : 0;
}

/* Finds aligned addresses for @size bytes, and holds them and their padding. */
static unsigned long reserve(unsigned long size)
{
	unsigned long alignment = bounds_alignment(size);
	unsigned long padded = bounds_length(size);
	struct mm_struct *mm = current->mm;
	unsigned long start;
	int err;

	if (mmap_write_lock_killable(mm))
		return -EINTR;
	start = get_unmapped_area(NULL, 0, padded + alignment, 0, 0);
	if (IS_ERR_VALUE(start) || mm->map_count >= sysctl_max_map_count) {
		err = -ENOMEM;
	} else {
		start = ALIGN(start, alignment);
		err = install_padding(start, size) ?:
			      install_padding(start + size, padded - size);
		if (err)
			do_munmap(mm, start, size, NULL);
	}
	mmap_write_unlock(mm);
	return err ?: start;
}

static bool needs_reserving(unsigned long size)
{
	return size <= TASK_SIZE && bounds_alignment(size) > PAGE_SIZE;
}

/* Runs the call, whose place in @args is a new reservation of @size bytes. */
static long fill_reservation(struct pt_regs *args, int n, unsigned long size)
{
	unsigned long start = reserve(size);
	long result;

	if (IS_ERR_VALUE(start))
		return start;
	args->regs[n] = start;
	result = purecap_native(args);
	if (IS_ERR_VALUE(result)) {
		remove_padding(start);
		if (bounds_length(size) > size)
			remove_padding(start + size);
	}
	return result;
}

/* Whether argument @n, which it gives, may manage the pages of @size bytes. */
static bool may_manage(struct morello_cap *cap, int n, unsigned long size)
{
	purecap_argument(cap, n);
	return size <= TASK_SIZE &&
	       purecap_allows(cap, morello_address(cap), PAGE_ALIGN(size),
			      MORELLO_PERM_VMEM);
}

static long return_mapping(const struct morello_cap *authority, long start,
			   unsigned long size, u32 perms)
{
	struct morello_cap cap;

	if (!IS_ERR_VALUE(start)) {
		/* A new mapping's own padding is within its bounds. */
		if (authority == &morello_purecap_root)
			size = bounds_length(size);
		derive_rounded(&cap, authority, start, size, perms);
		purecap_set_register(current_pt_regs(), 0, &cap);
	}
	return start;
}

static u32 mapping_perms(unsigned long prot, unsigned long flags)
{
	u32 perms = MORELLO_READ_PERMS | MORELLO_PERM_VMEM;

	prot = (prot | prot >> PROT_MAX_SHIFT) & PROT_ACCESS;
	if (prot & PROT_WRITE || prot == PROT_NONE)
		perms |= MORELLO_DATA_PERMS;
	if (prot & PROT_EXEC)
		perms |= MORELLO_CODE_PERMS;
	if ((flags & MAP_TYPE) != MAP_PRIVATE)
		perms &= ~CAP_TRANSFER_PERMS;
	return perms;
}

static bool may_protect(const struct morello_cap *cap, unsigned long prot)
{
	u32 perms = (prot & PROT_READ ? MORELLO_PERM_LOAD : 0) |
		    (prot & PROT_WRITE ? MORELLO_PERM_STORE : 0) |
		    (prot & PROT_EXEC ? MORELLO_PERM_EXECUTE : 0);

	return (morello_perms(cap) & perms) == perms;
}

long purecap_sys_mmap(struct pt_regs *args)
{
	unsigned long size = PAGE_ALIGN(args->regs[1]);
	unsigned long flags = args->regs[3];
	u32 perms = mapping_perms(args->regs[2], flags);
	struct morello_cap target;
	long start;

	/* It would grow out of its bounds, and into another's. */
	if (flags & MAP_GROWSDOWN)
		return -EINVAL;
	args->regs[2] &= ~(PROT_ACCESS << PROT_MAX_SHIFT);

	if (flags & MAP_FIXED_NOREPLACE) {
		if (!bounds_are_exact(args->regs[0], size))
			return -EINVAL;
		start = purecap_native(args);
	} else if (flags & MAP_FIXED) {
		if (!may_manage(&target, 0, args->regs[1]))
			return -EFAULT;
		if (!may_protect(&target, args->regs[2]))
			return -EACCES;
		return return_mapping(&target, purecap_native(args), size,
				      perms);
	} else if (needs_reserving(size)) {
		args->regs[3] |= MAP_FIXED;
		start = fill_reservation(args, 0, size);
	} else {
		start = purecap_native(args);
	}
	return return_mapping(&morello_purecap_root, start, size, perms);
}

long purecap_sys_munmap(struct pt_regs *args)
{
	unsigned long size = PAGE_ALIGN(args->regs[1]);
	struct morello_cap cap;

	if (!may_manage(&cap, 0, args->regs[1]))
		return -EFAULT;
	if (size)
		args->regs[1] = size + padding_at(&cap, args->regs[0] + size);
	return purecap_native(args);
}

/* In one step, so that no other mapping can take the place of the padding. */
static long shrink(unsigned long start, unsigned long old_size,
		   unsigned long size)
{
	struct mm_struct *mm = current->mm;
	int err;

	if (mmap_write_lock_killable(mm))
		return -EINTR;
	err = do_munmap(mm, start + size, old_size - size, NULL) ?:
		      install_padding(start + size, bounds_length(size) - size);
	mmap_write_unlock(mm);
	return err ?: start;
}

long purecap_sys_mremap(struct pt_regs *args)
{
	unsigned long old_start = args->regs[0], flags = args->regs[3];
	unsigned long old_size = PAGE_ALIGN(args->regs[1]);
	unsigned long size = PAGE_ALIGN(args->regs[2]);
	const struct morello_cap *authority = &morello_purecap_root;
	struct morello_cap old, target;
	unsigned long old_padding;
	long start;

	if (!may_manage(&old, 0, args->regs[1]))
		return -EFAULT;
	/* No old size asks for a second view of pages that are not checked. */
	if (!old_size || !PAGE_ALIGNED(old_start))
		return -EINVAL;
	old_padding = padding_at(&old, old_start + old_size);

	if (flags & MREMAP_FIXED) {
		if (!may_manage(&target, 4, args->regs[2]))
			return -EFAULT;
		authority = &target;
		start = purecap_native(args);
	} else if (!needs_reserving(size)) {
		start = purecap_native(args);
	} else if (size <= old_size && !(flags & ~MREMAP_MAYMOVE) &&
		   bounds_are_exact(old_start, bounds_length(size)) &&
		   bounds_length(size) <= old_size + old_padding) {
		start = size == old_size ?
				old_start :
				shrink(old_start, old_size + old_padding, size);
		old_padding = 0;
	} else if (flags & MREMAP_MAYMOVE) {
		args->regs[3] |= MREMAP_FIXED;
		start = fill_reservation(args, 4, size);
	} else {
		start = bounds_are_exact(old_start, size) ?
				purecap_native(args) :
				-ENOMEM;
	}

	if (old_padding && !IS_ERR_VALUE(start) && !(flags & MREMAP_DONTUNMAP))
		remove_padding(old_start + old_size);
	return return_mapping(authority, start, size, morello_perms(&old));
}

long purecap_sys_mprotect(struct pt_regs *args)
{
	struct morello_cap cap;

	if (!may_manage(&cap, 0, args->regs[1]))
		return -EFAULT;
	/* These extend the range to the end of its mapping. */
	if (args->regs[2] & (PROT_GROWSDOWN | PROT_GROWSUP))
		return -EINVAL;
	return may_protect(&cap, args->regs[2]) ? purecap_native(args) :
						  -EACCES;
}

/* For calls that start with an address and a size, and change those pages. */
long purecap_sys_manage_pages(struct pt_regs *args)
{
	struct morello_cap cap;

	return may_manage(&cap, 0, args->regs[1]) ? purecap_native(args) :
						    -EFAULT;
}

/* The same, for those that change nothing that the process could see. */
long purecap_sys_inspect_pages(struct pt_regs *args)
{
	struct morello_cap cap;

	purecap_argument(&cap, 0);
	if (!purecap_allows(&cap, args->regs[0], args->regs[1], 0))
		return -EFAULT;
	/* mincore() asks access_ok() about them. */
	purecap_allow_bare(args->regs[0], args->regs[1], 0);
	return purecap_native(args);
}
