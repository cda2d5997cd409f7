/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * All that the core needs from an operating system.
 *
 * The binding's <capio-env.h> defines capio_cap_t, a capability in memory, and
 * CAPIO_FIXED_AFTER_START, an attribute that makes a variable read-only once
 * the binding has started. It declares the errno values, va_list, vsnprintf(),
 * and the functions of <string.h> and <strings.h>. The binding calls into the
 * core under one lock, in a context that may sleep, and copies every argument
 * from user memory beforehand.
 */
#ifndef CAPIO_CORE_PORT_H
#define CAPIO_CORE_PORT_H

#include <capio-env.h>
#include <capio/types.h>

#define CAPIO_PAGE_SIZE 4096u
#define CAPIO_ANY_USER	0xffffffffu

struct capio_process; /* the binding's own; the core only compares pointers */
struct capio_region;
struct capio_window; /* the binding's own */

/* Each kind is sealed with an object type that only the kernel can use. */
enum capio_seal {
	CAPIO_SEAL_TOKEN,
	CAPIO_SEAL_HANDLE,
};

struct capio_cap_view {
	bool usable; /* tagged, and not sealed */
	bool can_load;
	bool can_store;
	uint64_t base;
	uint64_t length;
	uint64_t address;
};

/* Returns zeroed memory, or NULL. */
void *capio_port_alloc(size_t size);
/* Accepts NULL. */
void capio_port_free(void *memory);

/* Finds zeroed, contiguous pages for @region's size, and sets its address. */
int capio_port_memory_alloc(struct capio_region *region);
/* No window shows them any more. */
void capio_port_memory_free(const struct capio_region *region);

/*
 * Maps every page of @region into the calling process, at a page-aligned
 * @address. With CAPIO_MAPPING_SLICES that address lies outside all that the
 * process can otherwise reach, and is never used again where a capability for
 * it could be. No process may use up another's addresses. No tag passes through
 * the window, and it keeps no pointer to @region.
 */
int capio_port_window_open(const struct capio_region *region,
			   enum capio_mapping mapping, bool writable,
			   struct capio_window **window, uint64_t *address);
/* Once this returns, no access through the window completes. Any process. */
void capio_port_window_close(struct capio_window *window);

/*
 * Makes a capability for exactly those bytes of @window, or fails. It allows
 * data loads, data stores if @access is CAPIO_ACCESS_RW, and nothing else.
 */
int capio_port_slice(capio_cap_t *slice, const struct capio_window *window,
		     uint32_t offset, uint32_t size, enum capio_access access);

/* Makes a sealed capability that carries @serial and gives no access. */
void capio_port_seal(capio_cap_t *sealed, enum capio_seal kind,
		     uint64_t serial);
/* Fails unless capio_port_seal() made @sealed, with this @kind. */
bool capio_port_unseal(const capio_cap_t *sealed, enum capio_seal kind,
		       uint64_t *serial);

void capio_port_inspect(const capio_cap_t *cap, struct capio_cap_view *view);

/* The user that the calling process acts as. Never CAPIO_ANY_USER. */
uint32_t capio_port_user(void);

/*
 * Closes, until reboot, every way that root has to a device or its memory, and
 * into a process that it did not start.
 */
void capio_port_lock_down(void);

#endif
