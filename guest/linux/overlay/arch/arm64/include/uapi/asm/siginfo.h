/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
#ifndef _UAPI__ASM_SIGINFO_H
#define _UAPI__ASM_SIGINFO_H

#include <asm-generic/siginfo.h>

/* SIGSEGV si_codes for Morello. si_addr is the address of the access. */
#define SEGV_CAPTAGERR	  11 /* the capability is untagged */
#define SEGV_CAPSEALEDERR 12 /* it is sealed */
#define SEGV_CAPBOUNDSERR 13 /* the access is outside its bounds */
#define SEGV_CAPPERMERR	  14 /* it lacks a permission */
#define SEGV_CAPACCESSERR 15 /* the page cannot hold capabilities */
#undef NSIGSEGV
#define NSIGSEGV 15

#endif /* _UAPI__ASM_SIGINFO_H */
