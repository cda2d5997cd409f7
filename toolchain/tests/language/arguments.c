// SPDX-License-Identifier: BSD-2-Clause
// Capabilities keep their tags in each kind of argument and result.
#include "check.h"
#include <cheriintrin.h>
#include <stdint.h>

static char object[8];

#define ROUND_TRIP(name, member, ...)                              \
	typedef __VA_ARGS__ name##_t;                              \
	static name##_t name##_copy(name##_t value)                \
	{                                                          \
		return value;                                      \
	}                                                          \
	static void name(void)                                     \
	{                                                          \
		name##_t value;                                    \
		value.member = (__typeof__(value.member))object;   \
		value = OPAQUE(name##_copy)(value);                \
		CHECK(cheri_is_equal_exact(value.member, object)); \
	}

ROUND_TRIP(one, p, struct { void *p; })
ROUND_TRIP(word, u, struct { uintptr_t u; })
ROUND_TRIP(
	nested, in.p, struct {
		struct {
			char *p;
		} in;
	})
ROUND_TRIP(array, p[0], struct { void *p[1]; })
ROUND_TRIP(
	either, p, union {
		long l;
		void *p;
	})
ROUND_TRIP(
	real, p, union {
		long double d;
		void *p;
	})
ROUND_TRIP(packed, p, struct __attribute__((packed, aligned(16))) { void *p; })
ROUND_TRIP(
	large, p, struct {
		int i;
		void *p;
	})

typedef union __attribute__((transparent_union)) {
	char *text;
	int *number;
} any_t;

static char *transparent(any_t value)
{
	return value.text;
}

int main(void)
{
	one(), word(), nested(), array(), either(), real(), packed(), large();
	CHECK(cheri_is_equal_exact(OPAQUE(transparent)(object), object));
}
