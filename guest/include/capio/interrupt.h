/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Sleeping until the device interrupts. The driver gives the kernel a handler,
 * which `capio cc --handler` compiles:
 *
 *	uint64_t acknowledge(volatile uint32_t *icr)
 *	{
 *		return *icr;
 *	}
 *
 * Errors are reported as in <capio/capio.h>. See docs/reference/interrupts.md.
 */
#ifndef CAPIO_INTERRUPT_H
#define CAPIO_INTERRUPT_H

#include <capio/capio.h>
#include <capio/interrupt-types.h>

#ifdef __cplusplus
#define CAPIO_EXTERN extern "C"
extern "C" {
#else
#define CAPIO_EXTERN extern
#endif

/* The bytes of a compiled handler's file. */
struct capio_object {
	const char *start, *end;
};

/*
 * Defines the struct capio_object @name, from the file at @path. In
 * pure-capability code a symbol's size gives its bounds, so each needs one, and
 * the padding keeps them exact for a file of up to 1 MiB.
 */
/* clang-format off */
#define CAPIO_EMBED_HANDLER(name, path)                                  \
	__asm__(".pushsection .rodata." #name ", \"a\"\n"                \
		".balign 256\n"                                          \
		#name "_start: .incbin \"" path "\"\n"                   \
		#name "_end: .byte 0\n"                                  \
		".balign 256\n"                                          \
		".size " #name "_start, . - " #name "_start\n"           \
		".size " #name "_end, 1\n"                               \
		".popsection");                                          \
	CAPIO_EXTERN __attribute__((visibility("hidden")))               \
	const char name##_start[], name##_end[];                         \
	static const struct capio_object name = { name##_start, name##_end }
/* clang-format on */

/* Programs may read every field. */
struct capio_handler {
	int fd; /* for poll(); with O_NONBLOCK, waiting fails with EAGAIN */
	char slices[CAPIO_HANDLER_SLICES][CAPIO_NAME_SIZE];
};

/*
 * Turns the interrupt on. The handler's arguments are the slices whose names
 * follow, up to a NULL. It lasts until it is removed, or the role ends.
 */
__attribute__((sentinel)) struct capio_handler *capio_install_handler(
	const struct capio *capio, const struct capio_object *object, ...);

/*
 * Sleeps until the handler has something to report, which may have happened
 * already. So a driver that waits only when it has found nothing to do misses
 * nothing. @wakeup may be NULL.
 *
 * EFAULT: the handler strayed, and has been stopped; @wakeup is filled in.
 * ENODEV: the role has ended. EINTR: a signal came.
 */
int capio_await_interrupt(const struct capio_handler *handler,
			  struct capio_wakeup *wakeup);

/* Frees @handler. Accepts NULL. */
void capio_remove_handler(struct capio_handler *handler);

#ifdef __cplusplus
}
#endif

#endif
