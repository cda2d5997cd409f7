/* SPDX-License-Identifier: GPL-2.0-only */
/* What Linux's own structures hold for a pure-capability process. */
#ifndef _LINUX_PURECAP_TYPES_H
#define _LINUX_PURECAP_TYPES_H

#include <linux/types.h>

#ifdef CONFIG_ARM64_MORELLO

/*
 * A capability as plain data, for structures that Linux copies with no regard
 * for tags. It accompanies an integer, and counts only while that integer
 * equals its address.
 */
struct purecap_saved {
	u64 bits[2];
	bool tag;
};

/* The same, where another address space may be the one to get it back. */
struct purecap_loan {
	struct purecap_saved cap;
	u64 lender; /* the birth of the address space that it came from */
	u64 time;
};

/* When an address space was made, then when its parent was, and so on. */
struct purecap_lineage {
	u64 births[8];
};

/* What one capability lets the kernel access. See <asm/purecap-uaccess.h>. */
struct purecap_range {
	unsigned long base;
	unsigned long end;
	u32 perms;
};

struct purecap_thread {
	unsigned int nr_ranges;
	unsigned int nr_arguments; /* those that come first */
	struct purecap_range ranges[24];
	struct purecap_range *more_ranges; /* freed when the call returns */

	/* On its way from the argument of this call to a new kernel object */
	struct purecap_loan loan;
};

#else

struct purecap_saved {};
struct purecap_loan {};
struct purecap_lineage {};
struct purecap_thread {};

#endif /* CONFIG_ARM64_MORELLO */
#endif /* _LINUX_PURECAP_TYPES_H */
