/* SPDX-License-Identifier: GPL-2.0-only */
/* The one window that has the same addresses in every process. */
#ifndef __ASM_MORELLO_COMMON_H
#define __ASM_MORELLO_COMMON_H

#include <linux/mm.h>
#include <linux/sizes.h>

#include <asm/morello.h>

#define MORELLO_COMMON_SIZE SZ_16M

/**
 * struct morello_common - a process's view of the common window
 * @window: as closed to system calls as any other
 * @vma: its VMA
 * @tables: its last-level page tables, which last as long as it does
 *
 * A capability for the common window is good in every process that has it
 * open, and for ever. So only the page tables protect what is mapped here.
 */
struct morello_common {
	struct morello_window window;
	struct vm_area_struct *vma;
	pte_t *tables[MORELLO_COMMON_SIZE / PMD_SIZE];
};

/*
 * Opens it, empty, in the current process. Sleeps, and takes the mmap lock.
 * -EEXIST: this address space has it. End it with morello_window_destroy().
 */
int __must_check morello_common_open(struct morello_common *common);

/*
 * These take no lock and cannot fail. The caller serialises them, and stops
 * calling them by the time that an mmu_notifier's ->release() returns.
 *
 * morello_common_map() maps one page, with the flags of morello_window_map(),
 * where there is none or the same. No fault there is retried, so tell the
 * process only after morello_common_mapped().
 *
 * morello_common_unmap() removes one. CPUs may go on using it until a flush of
 * that page or of everything has returned.
 */
void morello_common_map(struct morello_common *common, size_t offset,
			phys_addr_t phys, unsigned int flags);
void morello_common_unmap(struct morello_common *common, size_t offset);
void morello_common_flush_page(struct morello_common *common, size_t offset);
void morello_common_flush_all(struct morello_common *common);

/* Makes new entries visible to every CPU's table walker. */
static inline void morello_common_mapped(void)
{
	dsb(ishst);
}

#endif /* __ASM_MORELLO_COMMON_H */
