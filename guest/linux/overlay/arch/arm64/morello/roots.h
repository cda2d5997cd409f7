/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef __ARM64_MORELLO_ROOTS_H
#define __ARM64_MORELLO_ROOTS_H

#include <asm/morello.h>

#define MORELLO_READ_PERMS                                                 \
	(MORELLO_PERM_GLOBAL | MORELLO_PERM_LOAD | MORELLO_PERM_LOAD_CAP | \
	 MORELLO_PERM_MUTABLE_LOAD)
#define MORELLO_DATA_PERMS                                                  \
	(MORELLO_READ_PERMS | MORELLO_PERM_STORE | MORELLO_PERM_STORE_CAP | \
	 MORELLO_PERM_STORE_LOCAL_CAP)
#define MORELLO_CODE_PERMS \
	(MORELLO_READ_PERMS | MORELLO_PERM_EXECUTE | MORELLO_PERM_EXECUTIVE)

/* Lets a pure-capability process unmap, protect and replace the pages. */
#define MORELLO_PERM_VMEM MORELLO_PERM_USER(0)

/* What every hybrid process starts with. Both end at TASK_SIZE. */
extern struct morello_cap morello_user_ddc;
extern struct morello_cap morello_user_pcc;

/* The same addresses. A pure-capability process gets only parts of it. */
extern struct morello_cap morello_purecap_root;

/* The rest of the user half of the address space, where windows go. */
extern struct morello_cap morello_window_root;

/* As morello_get_sealer(), for the architecture's own types too. */
bool morello_any_sealer(struct morello_cap *sealer, u32 otype);

#endif /* __ARM64_MORELLO_ROOTS_H */
