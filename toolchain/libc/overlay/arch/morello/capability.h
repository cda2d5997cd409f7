/* SPDX-License-Identifier: BSD-2-Clause */
/* What the library needs of capabilities, beyond <cheriintrin.h>. */
#ifndef CAPABILITY_H
#define CAPABILITY_H

#include <cheriintrin.h>
#include <features.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define PERM_GLOBAL    (1 << 0)
#define PERM_EXECUTIVE (1 << 1)
#define PERM_VMEM      (1 << 2) /* the kernel's: to unmap, replace or protect */
#define PERM_MUTABLE_LOAD    (1 << 6)
#define PERM_STORE_LOCAL_CAP (1 << 12)
#define PERM_STORE_CAP	     (1 << 13)
#define PERM_LOAD_CAP	     (1 << 14)
#define PERM_EXECUTE	     (1 << 15)
#define PERM_STORE	     (1 << 16)
#define PERM_LOAD	     (1 << 17)

#define PERMS_CONSTANT \
	(PERM_GLOBAL | PERM_LOAD | PERM_LOAD_CAP | PERM_MUTABLE_LOAD)
#define PERMS_DATA \
	(PERMS_CONSTANT | PERM_STORE | PERM_STORE_CAP | PERM_STORE_LOCAL_CAP)

/* @size bytes at @p, to read and write, but not to unmap. */
static inline void *bound_data(void *p, size_t size)
{
	return cheri_perms_and(cheri_bounds_set(p, size), PERMS_DATA);
}

/* A shared mapping cannot. */
static inline int can_hold_capabilities(const void *p)
{
	return (cheri_perms_get(p) & PERM_STORE_CAP) != 0;
}

/* The bytes from @p to the end of its bounds. */
static inline size_t bytes_left(const void *p)
{
	return cheri_length_get(p) - cheri_offset_get(p);
}

/* As va_arg(), but 0 if the caller passed no more arguments. */
#define va_arg_optional(ap, type) \
	((void *)(ap) && bytes_left((void *)(ap)) ? va_arg(ap, type) : (type)0)

/* The room that __format_capability() needs. */
#define CAPABILITY_TEXT_SIZE 96

/* Writes @p as "%#p" shows it, and returns @text. */
hidden char *__format_capability(char *text, const void *p, int digits);

#endif
