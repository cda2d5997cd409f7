/* SPDX-License-Identifier: BSD-2-Clause */
/* What holds for the bounds of every kind of object. */
#ifndef TOOLCHAIN_TESTS_BOUNDS_H
#define TOOLCHAIN_TESTS_BOUNDS_H

#include <cheriintrin.h>
#include <stddef.h>

#include "check.h"

/* `object` has `size` bytes, and no more padding than its bounds need. */
#define CHECK_BOUNDS_OF(object, size)                                      \
	do {                                                               \
		const volatile char *start_ = OPAQUE((void *)(object));    \
		size_t length_ = cheri_representable_length(OPAQUE(size)); \
		CHECK(cheri_tag_get(start_));                              \
		CHECK_EQUAL(cheri_offset_get(start_), 0);                  \
		CHECK_EQUAL(cheri_length_get(start_), length_);            \
		(void)start_[0], (void)start_[length_ - 1];                \
		CHECK_FAULT(BOUNDS, (void)start_[-1]);                     \
		CHECK_FAULT(BOUNDS, (void)start_[length_]);                \
	} while (0)

static inline int overlap(const void *a, const void *b)
{
	return cheri_base_get(a) < cheri_base_get(b) + cheri_length_get(b) &&
	       cheri_base_get(b) < cheri_base_get(a) + cheri_length_get(a);
}

#endif
