/* SPDX-License-Identifier: GPL-2.0-only */
/* Bounds that may not be exactly representable. */
#ifndef __ARM64_PURECAP_BOUNDS_H
#define __ARM64_PURECAP_BOUNDS_H

#include <linux/align.h>

#include <asm/morello.h>

#define MORELLO_RRMASK(xd, xn) MORELLO_INSN2(0xc2c73000, xd, xn)

/* What exact bounds of about this length need of their base and their length. */
static inline u64 bounds_alignment(u64 length)
{
	u64 mask;

	/* clang-format off */
	asm(MORELLO_RRMASK(%0, %1) : "=r"(mask) : "r"(length));
	/* clang-format on */
	return -mask;
}

static inline u64 bounds_length(u64 length)
{
	return ALIGN(length, bounds_alignment(length));
}

static inline bool bounds_are_exact(u64 base, u64 length)
{
	return IS_ALIGNED(base | length, bounds_alignment(length));
}

/* As morello_derive(), but rounds outwards, though never beyond @src. */
static inline void derive_rounded(struct morello_cap *dst,
				  const struct morello_cap *src, u64 base,
				  u64 length, u32 perms)
{
	u64 cap;

	morello_set_address(dst, src, base);
	morello_clear_perms(dst, dst, MORELLO_PERM_ALL & ~perms);
	/* clang-format off */
	asm volatile(MORELLO_LDR(%0, %2, 0) MORELLO_SCBNDS(%0, %0, %3)
		     MORELLO_STR(%0, %2, 0)
		     : "=&r"(cap), "+m"(*dst) : "r"(dst), "r"(length));
	/* clang-format on */
}

#endif /* __ARM64_PURECAP_BOUNDS_H */
