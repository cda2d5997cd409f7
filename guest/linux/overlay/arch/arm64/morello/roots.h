/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef __ARM64_MORELLO_ROOTS_H
#define __ARM64_MORELLO_ROOTS_H

#include <asm/morello.h>

/* What every process starts with. Both end at TASK_SIZE. */
extern struct morello_cap morello_user_ddc;
extern struct morello_cap morello_user_pcc;

/* The rest of the user half of the address space, where windows go. */
extern struct morello_cap morello_window_root;

#endif /* __ARM64_MORELLO_ROOTS_H */
