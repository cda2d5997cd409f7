/* SPDX-License-Identifier: BSD-2-Clause */
/* The start of each program of pointer_programs.py. */
#include <cheriintrin.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))
#define HIDE(n)	 ((n) + zero)

typedef union {
	char *p;
	uintptr_t u;
	unsigned long l[2];
	unsigned w[4];
	unsigned char b[16];
} slot;
typedef unsigned long __attribute__((may_alias)) word;

static volatile long zero;

static NOINLINE void expect(int line, const char *what, unsigned long is,
			    unsigned long wanted)
{
	if (is != wanted) {
		printf("line %d: the %s is %#lx, not %#lx\n", line, what, is,
		       wanted);
		exit(1);
	}
}

static NOINLINE void expect_capability(int line, char *p, int tag, char *target,
				       long address, long base, long length)
{
	expect(line, "tag", cheri_tag_get(p), tag);
	expect(line, "address",
	       cheri_address_get(p) - cheri_address_get(target), address);
	expect(line, "base", cheri_base_get(p) - cheri_address_get(target),
	       base);
	expect(line, "length", cheri_length_get(p), length);
	expect(line, "permission", cheri_perms_get(p), cheri_perms_get(target));
}

static slot pick(int index, ...)
{
	va_list list;
	slot found;

	va_start(list, index);
	do
		found = va_arg(list, slot);
	while (index--);
	va_end(list);
	return found;
}

#define BOX(n)                                                       \
	typedef struct {                                             \
		slot s[n];                                           \
	} box##n;                                                    \
	static inline box##n pass##n(box##n box)                     \
	{                                                            \
		return box;                                          \
	}                                                            \
	static NOINLINE box##n send##n(box##n box)                   \
	{                                                            \
		return box;                                          \
	}                                                            \
	static inline void assign##n(box##n *to, const box##n *from) \
	{                                                            \
		*to = *from;                                         \
	}
