/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Standing in for the C library. build.mk finds each wrapper, and has the linker
 * send there the calls of the program, and of the library itself, under any of
 * the function's names. REAL is the library's own.
 */
#ifndef SOCKETS_WRAP_H
#define SOCKETS_WRAP_H

#include <errno.h>
#include <stdarg.h>
#include <sys/types.h>

#define WRAP(type, name, ...)              \
	extern typeof(name) __real_##name; \
	type __wrap_##name(__VA_ARGS__)

#define REAL(name) __real_##name

/* For use under the lock: unlike the library's calls, it is no cancellation point. */
long REAL(syscall)(long number, ...);

/* As va_arg(), for an argument that the caller may have left out. */
#ifdef __CHERI_PURE_CAPABILITY__
#include <cheriintrin.h>

#define va_arg_optional(list, type)                                  \
	((list) && cheri_offset_get(list) < cheri_length_get(list) ? \
		 va_arg(list, type) :                                \
		 (type)0)
#else
#define va_arg_optional va_arg
#endif

/* Within the layer a failure is a negative error number, as in the kernel. */
static inline ssize_t from_libc(ssize_t result)
{
	return result < 0 ? -errno : result;
}

static inline ssize_t to_libc(ssize_t result)
{
	if (result >= 0)
		return result;
	errno = -result;
	return -1;
}

#endif
