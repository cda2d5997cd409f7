// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starting a pure-capability program. Linux lays out its strings and its usual
 * vectors of integers, and the vectors of capabilities go below those.
 */
#include <linux/auxvec.h>
#include <linux/binfmts.h>
#include <linux/elf.h>
#include <linux/mm.h>
#include <linux/preempt.h>
#include <linux/sched/signal.h>

#include "bounds.h"
#include "internal.h"

#define EF_AARCH64_CHERI_PURECAP 0x10000
#define AT_CHERI_EXEC_RW_CAP	 60
#define AT_CHERI_EXEC_RX_CAP	 61

#define MAX_STACK_SIZE (totalram_pages() / 2 * PAGE_SIZE)
#define RANDOM_SIZE    16

struct purecap_auxv {
	u64 type;
	purecap_ptr_t value;
};

DEFINE_STATIC_KEY_FALSE(purecap_used);
EXPORT_SYMBOL(purecap_used);

static bool is_purecap(const struct elf64_hdr *header)
{
	return header->e_flags & EF_AARCH64_CHERI_PURECAP;
}

int purecap_check_elf(const struct elf64_hdr *header, bool has_interpreter)
{
	if (!is_purecap(header))
		return 0;
	if (header->e_type != ET_EXEC || has_interpreter)
		return -ENOEXEC;
	static_branch_enable(&purecap_used);
	return 0;
}

void purecap_set_task(bool purecap)
{
	guard(preempt)();
	update_thread_flag(TIF_PURECAP, purecap);
	morello_seal_links(purecap);
}

void purecap_enter(struct pt_regs *regs, const struct morello_cap *code,
		   const struct morello_cap *stack)
{
	struct morello_state *state = task_morello_state(current);
	u64 address = morello_address(code);
	struct morello_cap sealer;

	morello_copy(&state->pcc, code);
	if (morello_type(code) == MORELLO_OTYPE_SENTRY) {
		morello_any_sealer(&sealer, MORELLO_OTYPE_SENTRY);
		morello_unseal(&state->pcc, code, &sealer);
	}
	regs->pc = address & ~1UL;
	regs->pstate &= ~PSR_C64_BIT;
	regs->pstate |= address & 1 ? PSR_C64_BIT : 0;

	morello_copy(&state->csp, stack);
	regs->sp = morello_address(stack);
}

/* Takes an object with exact bounds from the stack, whose top is @sp. */
static void __user *allocate(struct morello_cap *object, unsigned long *sp,
			     size_t size)
{
	size_t padded = bounds_length(size);

	*sp = ALIGN_DOWN(*sp - padded,
			 max(bounds_alignment(size), sizeof(*object)));
	morello_derive(object, &morello_purecap_root, *sp, padded,
		       MORELLO_DATA_PERMS);
	return (void __user *)*sp;
}

/* A long string must move to a place where its bounds cover no other. */
static int bound_string(struct morello_cap *cap, unsigned long *sp, u64 address,
			u32 perms)
{
	const char __user *string = (const char __user *)address;
	long size = strnlen_user(string, MAX_ARG_STRLEN);
	char __user *copy;

	if (!size)
		return -EFAULT;
	if (morello_derive(cap, &morello_purecap_root, address, size, perms))
		return 0;

	copy = allocate(cap, sp, size);
	for (long i = 0; i < size; i++) {
		char c;

		if (get_user(c, &string[i]) || put_user(c, &copy[i]))
			return -EFAULT;
	}
	return 0;
}

/* Converts the null-terminated vector at @from, and moves @from past it. */
static int bound_strings(struct morello_cap *vector, unsigned long *sp,
			 const u64 __user **from)
{
	purecap_ptr_t __user *to;
	struct morello_cap string;
	size_t count = 0;
	u64 address;

	do {
		if (get_user(address, *from + count++))
			return -EFAULT;
	} while (address);

	to = allocate(vector, sp, count * sizeof(*to));
	while (count--) {
		morello_clear(&string);
		if (get_user(address, (*from)++) ||
		    (address &&
		     bound_string(&string, sp, address, MORELLO_DATA_PERMS)) ||
		    purecap_put_cap(to++, &string))
			return -EFAULT;
	}
	return 0;
}

static int put_entry(struct purecap_auxv __user *entry, u64 type,
		     const struct morello_cap *value)
{
	return put_user(type, &entry->type) ?:
		       purecap_put_cap(&entry->value, value);
}

static int bound_auxv(struct morello_cap *vector, unsigned long *sp,
		      const struct elf64_hdr *header,
		      const struct morello_cap *image)
{
	const unsigned long *from = current->mm->saved_auxv;
	struct purecap_auxv __user *to;
	struct morello_cap value;
	size_t count = 0;
	int err;

	while (from[2 * count++] != AT_NULL)
		;
	to = allocate(vector, sp, (2 + count) * sizeof(*to));

	morello_clear_perms(&value, image,
			    ~(MORELLO_DATA_PERMS | MORELLO_PERM_VMEM));
	err = put_entry(to++, AT_CHERI_EXEC_RW_CAP, &value);
	morello_clear_perms(&value, image, ~MORELLO_CODE_PERMS);
	err |= put_entry(to++, AT_CHERI_EXEC_RX_CAP, &value);

	for (; count--; from += 2) {
		u64 type = from[0];

		switch (type) {
		case AT_PHDR:
			derive_rounded(&value, image, from[1],
				       header->e_phnum * sizeof(Elf64_Phdr),
				       MORELLO_READ_PERMS);
			break;
		case AT_RANDOM:
			morello_derive(&value, &morello_purecap_root, from[1],
				       RANDOM_SIZE, MORELLO_READ_PERMS);
			break;
		case AT_EXECFN:
		case AT_PLATFORM:
			err |= bound_string(&value, sp, from[1],
					    MORELLO_READ_PERMS);
			break;
		case AT_HWCAP:
			/* To emulate it, Linux would have to read the code. */
			morello_set_bits(&value, from[1] & ~HWCAP_CPUID, 0);
			break;
		case AT_SYSINFO_EHDR:
			type = AT_IGNORE;
			morello_clear(&value);
			break;
		default:
			morello_set_bits(&value, from[1], 0);
		}
		err |= put_entry(to++, type, &value);
	}
	return err;
}

/* All that is mapped so far, but for the stack and the vDSO. */
static void bound_image(struct morello_cap *image)
{
	struct mm_struct *mm = current->mm;
	VMA_ITERATOR(iterator, mm, 0);
	unsigned long start = ULONG_MAX, end = 0;
	struct vm_area_struct *vma;

	mmap_read_lock(mm);
	for_each_vma(iterator, vma) {
		if (vma->vm_flags & (VM_GROWSDOWN | VM_DONTEXPAND))
			continue;
		start = min(start, vma->vm_start);
		end = vma->vm_end;
	}
	mmap_read_unlock(mm);
	derive_rounded(image, &morello_purecap_root, start, end - start,
		       MORELLO_PERM_ALL);
}

/*
 * The stack gets all its addresses now, or as many as Linux will commit to.
 * Otherwise mmap() could give out a capability for frames that are yet to come.
 */
static void bound_stack(struct morello_cap *stack, unsigned long sp)
{
	unsigned long size = min_t(u64, rlimit(RLIMIT_STACK), MAX_STACK_SIZE);
	unsigned long alignment = max(bounds_alignment(size), PAGE_SIZE);
	unsigned long top = ALIGN_DOWN(sp, alignment), base;
	struct vm_area_struct *vma;

	mmap_write_lock(current->mm);
	vma = find_vma(current->mm, sp);
	do {
		base = ALIGN(vma->vm_end - size, alignment);
		size /= 2;
	} while (base < vma->vm_start && expand_stack_locked(vma, base));
	mmap_write_unlock(current->mm);

	morello_derive(stack, &morello_purecap_root, base, top - base,
		       MORELLO_DATA_PERMS);
	morello_set_address(stack, stack, top);
}

/* Until its end the task is hybrid, so that bare addresses serve. */
void purecap_start_thread(const struct elf64_hdr *header, struct pt_regs *regs)
{
	const u64 __user *from =
		(const u64 __user *)regs->sp + 1; /* past argc */
	struct morello_cap argv, envp, auxv, image, stack;
	static const struct morello_cap null;
	unsigned long sp = regs->sp;

	if (!is_purecap(header))
		return;

	bound_image(&image);
	if (bound_strings(&argv, &sp, &from) ||
	    bound_strings(&envp, &sp, &from) ||
	    bound_auxv(&auxv, &sp, header, &image)) {
		force_fatal_sig(SIGSEGV);
		return;
	}
	purecap_set_register(regs, 1, &argv);
	purecap_set_register(regs, 2, &envp);
	purecap_set_register(regs, 3, &auxv);

	morello_clear_perms(&image, &image, ~MORELLO_CODE_PERMS);
	morello_set_address(&image, &image, regs->pc);
	bound_stack(&stack, sp);
	purecap_enter(regs, &image, &stack);

	morello_write_sysreg(MORELLO_DDC_EL0, &null);
	purecap_set_task(true);
}
