/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a driver needs to give user space capabilities for a device.
 *
 * Kernel memory (stack, slab, vmalloc, module data) holds tags, so a
 * struct morello_cap can live anywhere. memcpy(), krealloc() and
 * copy_{to,from}_user() drop them.
 */
#ifndef __ASM_MORELLO_H
#define __ASM_MORELLO_H

#include <linux/bits.h>
#include <linux/compiler_types.h>
#include <linux/types.h>

#include <capio/morello.h>

struct mm_struct;

/*
 * Copy one capability, with its tag. Both return 0, or -EFAULT if the user
 * address is bad or not 16-byte aligned. Shared mappings hold no tags:
 * reading one gives an untagged value, and writing a tagged one is -EFAULT.
 */
int __must_check morello_get_user(struct morello_cap *dst,
				  const struct morello_cap __user *src);
int __must_check morello_put_user(struct morello_cap __user *dst,
				  const struct morello_cap *src);

/*
 * Derive the capability that seals and unseals with @otype, and does nothing
 * else. It must never reach user space. Returns 0, or -EINVAL unless @otype
 * is within MORELLO_OTYPE_FIRST and MORELLO_OTYPE_LAST.
 */
int __must_check morello_get_sealer(struct morello_cap *sealer, u32 otype);

/**
 * struct morello_window - user addresses that only a capability can reach
 * @root: covers the window, with Global, Load and Store; derive slices from it
 * @mm: the address space that it is in
 * @start: its first address, at or above TASK_SIZE
 * @size: the size asked for, rounded up to a power of two
 *
 * A window lies beyond the process's DDC and PCC and beyond access_ok(). No
 * system call reads, changes, moves or removes it, and fork() leaves it out.
 * No address is given to a second window, in this process or in one that may
 * inherit its capabilities. So a capability that outlives its window or leaves
 * its process points at nothing. A process can use up only its own addresses.
 *
 * A window does not keep its process's memory alive. To learn of exit() or
 * exec(), register an mmu_notifier on @mm: its ->release() may destroy windows.
 */
struct morello_window {
	struct morello_cap root;
	struct mm_struct *mm;
	unsigned long start;
	unsigned long size;
};

#define MORELLO_MAP_WRITE  BIT(0) /* writable as well as readable */
#define MORELLO_MAP_DEVICE BIT(1) /* Device-nGnRE, not cacheable RAM */

/*
 * All three sleep and take the mmap lock for writing.
 *
 * morello_window_create() makes an empty window in the current process.
 *
 * morello_window_map() maps @size bytes at @phys, which must not be mapped
 * there yet, at @offset. All three are page aligned. The caller keeps the
 * memory until the window is destroyed.
 *
 * morello_window_destroy() cannot fail, and any task may call it, before or
 * after the process has gone. Once it returns no CPU can access the window.
 * It never runs an mmu_notifier's ->release() itself.
 */
int __must_check morello_window_create(struct morello_window *window,
				       size_t size);
int __must_check morello_window_map(struct morello_window *window,
				    size_t offset, phys_addr_t phys,
				    size_t size, unsigned int flags);
void morello_window_destroy(struct morello_window *window);

#endif /* __ASM_MORELLO_H */
