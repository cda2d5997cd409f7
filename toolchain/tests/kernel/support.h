/* SPDX-License-Identifier: BSD-2-Clause */
/* System calls with no C library in between, and pointers that must not do. */
#ifndef TOOLCHAIN_TESTS_KERNEL_SUPPORT_H
#define TOOLCHAIN_TESTS_KERNEL_SUPPORT_H

#include <cheriintrin.h>
#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "check.h"

#define PAGE 4096L
#define MIB  (1L << 20)

#define VMEM	     (1 << 2)
#define MUTABLE_LOAD (1 << 6)
#define SYSTEM	     (1 << 9)
#define UNSEAL	     (1 << 10)
#define SEAL	     (1 << 11)
#define STORE_CAP    (1 << 13)
#define LOAD_CAP     (1 << 14)
#define EXECUTE	     (1 << 15)
#define STORE	     (1 << 16)
#define LOAD	     (1 << 17)

static inline intptr_t svc(long number, intptr_t a, intptr_t b, intptr_t c,
			   intptr_t d, intptr_t e, intptr_t f)
{
	register long x8 __asm__("x8") = number;
	register intptr_t c0 __asm__("c0") = a, c1 __asm__("c1") = b;
	register intptr_t c2 __asm__("c2") = c, c3 __asm__("c3") = d;
	register intptr_t c4 __asm__("c4") = e, c5 __asm__("c5") = f;

	__asm__ volatile("svc #0"
			 : "+r"(c0)
			 : "r"(x8), "r"(c1), "r"(c2), "r"(c3), "r"(c4), "r"(c5)
			 : "memory");
	return c0;
}

/* SVC(read, fd, buffer, size) gives the result, or minus the error. */
#define SVC(name, ...) SVC_(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0)
#define SVC_(number, a, b, c, d, e, f, ...)                      \
	svc(number, (intptr_t)(a), (intptr_t)(b), (intptr_t)(c), \
	    (intptr_t)(d), (intptr_t)(e), (intptr_t)(f))

#define CHECK_EFAULT(call) CHECK_EQUAL(call, -EFAULT)
#define CHECK_SAME(one, two) \
	CHECK(cheri_tag_get(one) && cheri_is_equal_exact(one, two))

static inline void *narrow(const void *pointer, size_t size)
{
	return cheri_bounds_set_exact((void *)pointer, size);
}

static inline void *without(const void *pointer, size_t perms)
{
	return cheri_perms_clear((void *)pointer, perms);
}

static inline void *untagged(const void *pointer)
{
	return cheri_tag_clear((void *)pointer);
}

static inline void *sealed(const void *pointer)
{
	return cheri_sentry_create((void *)pointer);
}

/* Each way in which a pointer to @size bytes can fall short of @perm. */
#define SPOILED_WAYS 6
static inline void *spoiled(const void *object, size_t size, size_t perm,
			    int way)
{
	switch (way) {
	case 0:
		return narrow(object, size - 1);
	case 1:
		return (char *)narrow((const char *)object + 1, size - 1) - 1;
	case 2:
		return untagged(object);
	case 3:
		return (void *)(uintptr_t)cheri_address_get(object);
	case 4:
		return sealed(object);
	default:
		return without(object, perm);
	}
}

/* @call, with the pointer p, needs exactly @size bytes at @object, and @perm. */
#define CHECK_NEEDS(object, size, perm, call)                  \
	do {                                                   \
		void *p;                                       \
		for (int way = 0; way < SPOILED_WAYS; way++) { \
			p = spoiled(object, size, perm, way);  \
			CHECK_EQUAL((long)(call) * 8 - way,    \
				    -EFAULT * 8 - way);        \
		}                                              \
		p = narrow(object, size);                      \
		CHECK((long)(call) >= 0);                      \
	} while (0)

static inline char *map(size_t size, int prot, int flags)
{
	char *pages =
		(char *)SVC(mmap, 0, size, prot, flags | MAP_ANONYMOUS, -1);

	CHECK(cheri_tag_get(pages));
	return pages;
}

static inline int is_filled(const void *object, size_t size, int byte)
{
	for (size_t i = 0; i < size; i++)
		if (((const unsigned char *)object)[i] != byte)
			return 0;
	return 1;
}

#define CHECK_CHILD(child) CHECK_EQUAL(check_fault_of(child), 0)

#endif
