/* SPDX-License-Identifier: BSD-2-Clause */
/* CTPIDR_EL0 points between a thread's struct pthread and its thread-locals. */

static inline uintptr_t __get_tp(void)
{
	uintptr_t tp;

	__asm__("mrs %0, ctpidr_el0" : "=r"(tp));
	return tp;
}

#define TLS_ABOVE_TP
#define GAP_ABOVE_TP 32

#define MC_PC pc

/* Returns @top, with the bounds of a stack that grows down to @limit. */
hidden void *__bound_stack(void *limit, void *top);
