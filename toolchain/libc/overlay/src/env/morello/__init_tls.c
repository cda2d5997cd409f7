// SPDX-License-Identifier: BSD-2-Clause
/*
 * A thread's block, which CTPIDR_EL0 covers:
 *
 *	padding | struct pthread | gap | thread-locals | dtv
 *	                         ^ CTPIDR_EL0
 */
#include <string.h>
#include "pthread_impl.h"
#include "startup.h"

#define DTV_SIZE (2 * sizeof(uintptr_t))

volatile int __thread_list_lock;

static struct tls_module module = { .align = _Alignof(struct pthread) };

void *__copy_tls(unsigned char *block)
{
	unsigned char *tp;
	pthread_t thread;

	block = bound_data(block, libc.tls_size);
	tp = __builtin_align_up(block + sizeof(*thread), module.align);
	memcpy(tp + module.offset, module.image, module.len);

	thread = (pthread_t)tp - 1;
	thread->dtv = (uintptr_t *)(block + libc.tls_size - DTV_SIZE);
	thread->dtv[0] = 1;
	thread->dtv[1] = (uintptr_t)(tp + module.offset);
	return thread;
}

static void describe_thread_locals(void *auxv)
{
	const Elf64_Phdr *segment = find_segment(auxv, PT_TLS);

	if (segment) {
		void *image = (void *)auxv_get(auxv, AT_CHERI_EXEC_RW_CAP);

		image = cheri_address_set(image, segment->p_vaddr);
		image = cheri_bounds_set(image, segment->p_filesz);
		module.image = cheri_perms_and(image, PERMS_CONSTANT);
		module.len = segment->p_filesz;
		module.size = segment->p_memsz;
		if (module.align < segment->p_align)
			module.align = segment->p_align;
	}
	module.offset = __builtin_align_up((size_t)GAP_ABOVE_TP, module.align);
	libc.tls_head = &module;
	libc.tls_size = module.align + sizeof(struct pthread) + module.offset +
			__builtin_align_up(module.size, sizeof(void *)) +
			DTV_SIZE;
}

static void *main_block(void)
{
	static void *small[64];

	if (libc.tls_size <= sizeof(small))
		return small;
	/* A failure gives an integer, which faults. */
	return (void *)__syscall_cap(SYS_mmap, 0, libc.tls_size,
				     PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void __init_main_thread(void *auxv, void *stack)
{
	const Elf64_Phdr *wish = find_segment(auxv, PT_GNU_STACK);
	pthread_t self;

	if (wish && wish->p_memsz > __default_stacksize)
		__default_stacksize = wish->p_memsz < DEFAULT_STACK_MAX ?
					      wish->p_memsz :
					      DEFAULT_STACK_MAX;
	describe_thread_locals(auxv);

	self = __copy_tls(main_block());
	self->self = self->next = self->prev = self;
	self->detach_state = DT_JOINABLE;
	self->tid = __syscall(SYS_set_tid_address, &__thread_list_lock);
	self->locale = &libc.global_locale;
	self->robust_list.head = &self->robust_list.head;
	self->stack = stack;
	self->stack_size = cheri_offset_get(stack);
	__set_thread_area(TP_ADJ(self));
	libc.can_do_threads = 1;
}
