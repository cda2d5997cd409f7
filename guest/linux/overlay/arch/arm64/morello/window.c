// SPDX-License-Identifier: GPL-2.0-only
/* Windows: user mappings above TASK_SIZE. See struct morello_window. */
#include <linux/capio.h>
#include <linux/export.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/spinlock.h>

#include <asm/morello-common.h>
#include <asm/tlbflush.h>

#include "roots.h"

/*
 * The VMA itself grants nothing and cannot be changed, which turns away
 * get_user_pages(), the fault handler and every system call that goes by the
 * VMA instead of by access_ok(). Only the page table entries allow access.
 */
#define WINDOW_VM_FLAGS \
	(VM_IO | VM_PFNMAP | VM_DONTCOPY | VM_DONTDUMP | VM_SEALED)

/*
 * Windows take their addresses for good. The lower half is global: each address
 * goes to one window in the whole system, so a log need not name the process.
 * Anyone can use that half up, and from then on each address space has the
 * upper half to itself. The common window lies between the two.
 */
#define LOCAL_END    BIT(VA_BITS)
#define LOCAL_START  (TASK_SIZE_MAX + TASK_SIZE_MAX / 2)
#define COMMON_START (LOCAL_START - MORELLO_COMMON_SIZE)

static DEFINE_SPINLOCK(next_address_lock);
static unsigned long next_address = TASK_SIZE_MAX;

static vm_fault_t window_fault(const struct vm_special_mapping *mapping,
			       struct vm_area_struct *vma, struct vm_fault *vmf)
{
	return VM_FAULT_SIGSEGV;
}

static const struct vm_special_mapping window_mapping = {
	.name = "[window]",
	.fault = window_fault,
};

static const struct vm_special_mapping mark_mapping = {
	.name = "[last window]",
	.fault = window_fault,
};

/* Natural alignment makes the bounds exact. */
static int place_between(struct morello_window *window, unsigned long start,
			 unsigned long end)
{
	window->start = ALIGN(start, window->size);
	if (window->start + window->size > end ||
	    !morello_derive(&window->root, &morello_window_root, window->start,
			    window->size, MORELLO_PERM_ALL))
		return -ENOSPC;
	return 0;
}

/* A page is left unused after each window. */
static int reserve_global(struct morello_window *window)
{
	guard(spinlock)(&next_address_lock);

	if (place_between(window, next_address, COMMON_START - PAGE_SIZE))
		return -ENOSPC;

	next_address = window->start + window->size + PAGE_SIZE;
	return 0;
}

/*
 * An empty VMA marks the page after the address space's last local window.
 * Capabilities pass to another address space only through fork(), which copies
 * the mark under the same lock as the memory that holds them. So none that a
 * process has, or will inherit, points above its mark.
 */
static int reserve_local(struct morello_window *window)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *last, *mark;

	find_vma_prev(mm, LOCAL_END, &last);
	if (last && !vma_is_special_mapping(last, &mark_mapping))
		last = NULL;
	if (place_between(window, last ? last->vm_end : LOCAL_START,
			  LOCAL_END - PAGE_SIZE))
		return -ENOSPC;

	mark = _install_special_mapping(
		mm, window->start + window->size, PAGE_SIZE,
		WINDOW_VM_FLAGS & ~VM_DONTCOPY, &mark_mapping);
	if (IS_ERR(mark))
		return PTR_ERR(mark);
	/* If this fails for want of memory, the higher mark still counts. */
	if (last)
		remove_special_mapping(last);
	return 0;
}

static int reserve_addresses(struct morello_window *window)
{
	return reserve_global(window) ? reserve_local(window) : 0;
}

static int share_addresses(struct morello_window *window)
{
	if (find_vma_intersection(current->mm, COMMON_START, LOCAL_START))
		return -EEXIST;
	return place_between(window, COMMON_START, LOCAL_START);
}

static int create(struct morello_window *window, size_t size,
		  int (*place)(struct morello_window *window))
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	int err;

	if (!mm || !size || size > morello_length(&morello_window_root))
		return -EINVAL;

	if (mmap_write_lock_killable(mm))
		return -EINTR;

	window->size = roundup_pow_of_two(PAGE_ALIGN(size));
	err = mm->map_count < sysctl_max_map_count ? place(window) : -ENOMEM;
	if (!err) {
		vma = _install_special_mapping(mm, window->start, window->size,
					       WINDOW_VM_FLAGS,
					       &window_mapping);
		err = PTR_ERR_OR_ZERO(vma);
	}
	mmap_write_unlock(mm);

	if (err) {
		morello_clear(&window->root);
		return err;
	}

	mmgrab(mm);
	window->mm = mm;
	return 0;
}

int morello_window_create(struct morello_window *window, size_t size)
{
	return create(window, size, reserve_addresses);
}
EXPORT_SYMBOL_GPL(morello_window_create);

/* Writable pages start dirty, since no fault will be handled to make them so. */
static pgprot_t window_prot(unsigned int flags)
{
	pgprot_t prot = PAGE_READONLY;

	if (flags & MORELLO_MAP_WRITE)
		prot = pte_pgprot(pte_mkdirty(__pte(_PAGE_SHARED)));
	if (unlikely(capio_off.slices))
		prot = __pgprot(pgprot_val(prot) | PTE_CAPS);

	return flags & MORELLO_MAP_DEVICE ? pgprot_device(prot) : prot;
}

int morello_window_map(struct morello_window *window, size_t offset,
		       phys_addr_t phys, size_t size, unsigned int flags)
{
	struct mm_struct *mm = window->mm;
	int err;

	if (!size || !PAGE_ALIGNED(offset | phys | size) ||
	    offset > window->size || size > window->size - offset ||
	    flags & ~(MORELLO_MAP_WRITE | MORELLO_MAP_DEVICE))
		return -EINVAL;

	if (!mmget_not_zero(mm))
		return -ESRCH;

	mmap_write_lock(mm);
	err = remap_pfn_range(vma_lookup(mm, window->start),
			      window->start + offset, PHYS_PFN(phys), size,
			      window_prot(flags));
	mmap_write_unlock(mm);

	mmput_async(mm);
	return err;
}
EXPORT_SYMBOL_GPL(morello_window_map);

void morello_window_destroy(struct morello_window *window)
{
	struct mm_struct *mm = window->mm;
	struct vm_area_struct *vma;

	/* An mm without users runs no code, and exit_mmap() takes the VMA. */
	if (mmget_not_zero(mm)) {
		mmap_write_lock(mm);
		vma = vma_lookup(mm, window->start);

		/*
		 * Removal needs memory. Zapping does not, so at worst an empty
		 * VMA stays behind.
		 */
		zap_vma_ptes(vma, window->start, window->size);
		remove_special_mapping(vma);
		mmap_write_unlock(mm);

		/* The caller may hold a lock that its ->release() takes. */
		mmput_async(mm);
	}

	morello_clear(&window->root);
	window->mm = NULL;
	mmdrop(mm);
}
EXPORT_SYMBOL_GPL(morello_window_destroy);

static int note_table(pte_t *first, unsigned long address, void *table)
{
	*(pte_t **)table = first;
	return 0;
}

/* Nothing frees a page table that a VMA covers, and this VMA is sealed. */
int morello_common_open(struct morello_common *common)
{
	struct morello_window *window = &common->window;
	int err = create(window, MORELLO_COMMON_SIZE, share_addresses);

	if (err)
		return err;

	mmap_read_lock(window->mm);
	common->vma = vma_lookup(window->mm, window->start);
	for (size_t i = 0; !err && i < ARRAY_SIZE(common->tables); i++)
		err = apply_to_page_range(
			window->mm, window->start + i * PMD_SIZE, PAGE_SIZE,
			note_table, &common->tables[i]);
	mmap_read_unlock(window->mm);

	if (err)
		morello_window_destroy(window);
	return err;
}
EXPORT_SYMBOL_GPL(morello_common_open);

static pte_t *common_pte(const struct morello_common *common, size_t offset)
{
	return common->tables[offset / PMD_SIZE] + pte_index(offset);
}

void morello_common_map(struct morello_common *common, size_t offset,
			phys_addr_t phys, unsigned int flags)
{
	set_pte(common_pte(common, offset),
		pte_mkspecial(pfn_pte(PHYS_PFN(phys), window_prot(flags))));
}
EXPORT_SYMBOL_GPL(morello_common_map);

void morello_common_unmap(struct morello_common *common, size_t offset)
{
	pte_clear(common->window.mm, common->window.start + offset,
		  common_pte(common, offset));
}
EXPORT_SYMBOL_GPL(morello_common_unmap);

void morello_common_flush_page(struct morello_common *common, size_t offset)
{
	flush_tlb_page(common->vma, common->window.start + offset);
}
EXPORT_SYMBOL_GPL(morello_common_flush_page);

void morello_common_flush_all(struct morello_common *common)
{
	flush_tlb_mm(common->window.mm);
}
EXPORT_SYMBOL_GPL(morello_common_flush_all);
