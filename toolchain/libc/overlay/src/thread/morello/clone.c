// SPDX-License-Identifier: BSD-2-Clause
#include "capability.h"
#include "pthread_impl.h"

hidden int __clone_call(unsigned long flags, void *stack, pid_t *ptid,
			void *tls, pid_t *ctid);

int __clone(int (*function)(void *), void *stack, int flags, void *argument,
	    ...)
{
	void **top = __builtin_align_down(stack, 16);
	pid_t *ptid, *ctid;
	void *tls;
	va_list ap;

	va_start(ap, argument);
	ptid = va_arg_optional(ap, pid_t *);
	tls = va_arg_optional(ap, void *);
	ctid = va_arg_optional(ap, pid_t *);
	va_end(ap);

	*--top = argument;
	*--top = function;
	return __clone_call((unsigned int)flags, top, ptid, tls, ctid);
}

/* Rounds inwards, since the thread's own block lies just above. */
void *__bound_stack(void *limit, void *top)
{
	size_t alignment = -cheri_representable_alignment_mask((char *)top -
							       (char *)limit);
	char *base = __builtin_align_up((char *)limit, alignment);
	size_t size = __builtin_align_down((char *)top, alignment) - base;

	return (char *)bound_data(base, size) + size;
}
