// SPDX-License-Identifier: GPL-2.0-only
/* core/port.h on Linux for Morello. */
#include <linux/anon_inodes.h>
#include <linux/capio.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/sched.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include <asm/morello.h>

#include "binding.h"

#define CLOSED_KEPT 128

struct extent {
	u64 address;
	u64 physical;
	u32 size;
};

struct capio_window {
	struct extent extent;
	struct morello_cap root; /* its address is the region's first byte */
	struct morello_window sliced; /* CAPIO_MAPPING_SLICES */
	struct file *pages;	      /* CAPIO_MAPPING_PAGES, else NULL */
};

static struct morello_cap sealers[CAPIO_SEAL_HANDLE + 1];

/* Where the last windows led, so that a trace can place a fault through one. */
static struct extent closed[CLOSED_KEPT];
static u64 closed_count;

int __init capio_port_init(void)
{
	int err = 0;

	for (u32 kind = 0; !err && kind < ARRAY_SIZE(sealers); kind++)
		err = morello_get_sealer(&sealers[kind],
					 MORELLO_OTYPE_FIRST + kind);
	return err;
}

void *capio_port_alloc(size_t size)
{
	return kvzalloc(size, GFP_KERNEL);
}

void capio_port_free(void *memory)
{
	kvfree(memory);
}

static_assert(CAPIO_PAGE_SIZE == PAGE_SIZE);

int capio_port_memory_alloc(struct capio_region *region)
{
	void *pages = alloc_pages_exact(region->size,
					GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);

	if (!pages)
		return -ENOMEM;
	region->physical = virt_to_phys(pages);
	return 0;
}

void capio_port_memory_free(const struct capio_region *region)
{
	free_pages_exact(phys_to_virt(region->physical), region->size);
}

static int open_sliced(struct capio_window *window,
		       const struct capio_region *region, bool writable)
{
	size_t size = PAGE_ALIGN(region->size);
	unsigned int flags = writable ? MORELLO_MAP_WRITE : 0;
	int err;

	if (region->spec->kind == CAPIO_REGION_MMIO)
		flags |= MORELLO_MAP_DEVICE;
	err = morello_window_create(&window->sliced, size);
	if (err)
		return err;
	err = morello_window_map(&window->sliced, 0, region->physical, size,
				 flags);
	if (err) {
		morello_window_destroy(&window->sliced);
		return err;
	}
	morello_set_address(&window->root, &window->sliced.root,
			    window->sliced.start);
	return 0;
}

/* The pages are all mapped at once, so a fault means that they were revoked. */
static vm_fault_t pages_fault(struct vm_fault *fault)
{
	return VM_FAULT_SIGSEGV;
}

static const struct vm_operations_struct pages_vm_ops = {
	.fault = pages_fault,
	.access = generic_access_phys,
};

/* As ordinary pages, which get_user_pages() accepts. */
static int insert_pages(struct vm_area_struct *vma, phys_addr_t physical)
{
	int err = 0;

	for (unsigned long at = 0; !err && at < vma->vm_end - vma->vm_start;
	     at += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + at,
				     pfn_to_page(PHYS_PFN(physical + at)));
	return err;
}

static int pages_mmap(struct file *file, struct vm_area_struct *vma)
{
	const struct capio_region *region = file->private_data;

	/* Only once: remap_file_pages() would come here after a revocation. */
	if (!region)
		return -EACCES;
	file->private_data = NULL;

	vma->vm_ops = &pages_vm_ops;
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND);
	if (region->spec->kind == CAPIO_REGION_DMA)
		return insert_pages(vma, region->physical);
	vma->vm_page_prot = pgprot_device(vma->vm_page_prot);
	return vm_iomap_memory(vma, region->physical, region->size);
}

static const struct file_operations pages_fops = {
	.owner = THIS_MODULE,
	.mmap = pages_mmap,
};

/*
 * The control: as open to system calls as UIO's and netmap's mappings are. The
 * process may move, split or bequeath one. Backing it with a file of its own,
 * which has no descriptor, lets us find every piece again.
 */
static int open_pages(struct capio_window *window,
		      const struct capio_region *region, bool writable)
{
	unsigned long address;

	window->pages = anon_inode_create_getfile("[capio]", &pages_fops,
						  (void *)region, O_RDWR, NULL);
	if (IS_ERR(window->pages))
		return PTR_ERR(window->pages);
	address =
		vm_mmap(window->pages, 0, PAGE_ALIGN(region->size),
			PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, 0);
	if (IS_ERR_VALUE(address)) {
		fput(window->pages);
		return (int)address;
	}
	morello_get_ddc(&window->root);
	morello_set_address(&window->root, &window->root, address);
	return 0;
}

int capio_port_window_open(const struct capio_region *region,
			   enum capio_mapping mapping, bool writable,
			   struct capio_window **result, uint64_t *address)
{
	struct capio_window *window = kzalloc(sizeof(*window), GFP_KERNEL);
	int err;

	if (!window)
		return -ENOMEM;
	if (mapping == CAPIO_MAPPING_PAGES)
		err = open_pages(window, region, writable);
	else
		err = open_sliced(window, region, writable);
	if (err) {
		kfree(window);
		return err;
	}
	*result = window;
	*address = morello_address(&window->root);
	window->extent = (struct extent){ *address, region->physical,
					  PAGE_ALIGN(region->size) };
	return 0;
}

void capio_port_window_close(struct capio_window *window)
{
	if (window->pages) {
		unmap_mapping_range(window->pages->f_mapping, 0, 0, true);
		fput(window->pages);
	} else {
		morello_window_destroy(&window->sliced);
		closed[closed_count++ % CLOSED_KEPT] = window->extent;
	}
	kfree_sensitive(window);
	/* One revocation may close tens of thousands. */
	cond_resched();
}

void capio_window_pointer(struct morello_cap *pointer,
			  const struct capio_window *window)
{
	const struct extent *extent = &window->extent;

	if (window->pages)
		morello_derive(pointer, &window->root, extent->address,
			       extent->size,
			       MORELLO_PERM_GLOBAL | MORELLO_PERM_LOAD |
				       MORELLO_PERM_STORE);
	else
		*pointer = (struct morello_cap){ { extent->address } };
}

int capio_closed_show(struct seq_file *file, void *unused)
{
	guard(mutex)(&capio_mutex);
	for (u64 n = closed_count - min_t(u64, closed_count, CLOSED_KEPT);
	     n < closed_count; n++) {
		const struct extent *extent = &closed[n % CLOSED_KEPT];

		seq_printf(file, "0x%llx 0x%llx 0x%x\n", extent->address,
			   extent->physical, extent->size);
	}
	return 0;
}

int capio_port_slice(capio_cap_t *slice, const struct capio_window *window,
		     uint32_t offset, uint32_t size, enum capio_access access)
{
	u64 base = morello_address(&window->root) + offset;
	u32 perms = MORELLO_PERM_GLOBAL | MORELLO_PERM_LOAD;

	if (!capio_defends(CAPIO_DEFENCE_SLICES)) {
		morello_get_ddc(slice);
		morello_set_address(slice, slice, base);
		return 0;
	}
	if (access == CAPIO_ACCESS_RW)
		perms |= MORELLO_PERM_STORE;
	if (!morello_derive(slice, &window->root, base, size, perms))
		return -ERANGE;
	return 0;
}

static bool is_left_unsealed(enum capio_seal kind)
{
	return kind == CAPIO_SEAL_HANDLE &&
	       !capio_defends(CAPIO_DEFENCE_OPAQUE);
}

/* To open a handle gains nothing, unless it is made to have authority. */
static bool keeps_authority(enum capio_seal kind)
{
	return is_left_unsealed(kind) ||
	       (kind == CAPIO_SEAL_HANDLE && !capio_defends(CAPIO_DEFENCE_KEY));
}

void capio_port_seal(capio_cap_t *sealed, enum capio_seal kind, uint64_t serial)
{
	morello_get_ddc(sealed);
	if (keeps_authority(kind))
		morello_set_address(sealed, sealed, serial);
	else
		morello_derive(sealed, sealed, serial, 0, MORELLO_PERM_GLOBAL);
	if (!is_left_unsealed(kind))
		morello_seal(sealed, sealed, &sealers[kind]);
}

bool capio_port_unseal(const capio_cap_t *sealed, enum capio_seal kind,
		       uint64_t *serial)
{
	struct morello_cap inside;

	if (is_left_unsealed(kind))
		morello_copy(&inside, sealed);
	else
		morello_unseal(&inside, sealed, &sealers[kind]);
	*serial = morello_address(&inside);
	return morello_tag(&inside);
}

void capio_port_inspect(const capio_cap_t *cap, struct capio_cap_view *view)
{
	*view = (struct capio_cap_view){
		.usable = morello_tag(cap) && !morello_sealed(cap),
		.can_load = morello_perms(cap) & MORELLO_PERM_LOAD,
		.can_store = morello_perms(cap) & MORELLO_PERM_STORE,
		.base = morello_base(cap),
		.length = morello_length(cap),
		.address = morello_address(cap),
	};
}

uint32_t capio_port_user(void)
{
	return from_kuid_munged(&init_user_ns, current_euid());
}

void capio_port_lock_down(void)
{
	capio_lock_down();
}
