/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef TESTS_SLICER_SUPPORT_H
#define TESTS_SLICER_SUPPORT_H

#include "../check.h"

#include <capio/devices/e1000e.h>
#include <capio/e1000e-calls.h>
#include <capio/e1000e.h>
#include <capio/ioctl.h>

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define BUFFER_SIZE E1000E_TX_BUFFER_SIZE

/* These sources are compiled for each ABI, and hold it to its own promises. */
#define PURECAP (sizeof(void *) == sizeof(struct morello_cap))
/* A pointer that was made from an integer is held to DDC, or else has no tag. */
#define INTEGER_POINTER_FAULT (PURECAP ? SEGV_CAPTAGERR : SEGV_CAPBOUNDSERR)

/* These end the test, with libcapio's reason, if they cannot. */
struct capio *open_as(const char *role);
struct capio *open_card(void);
struct e1000e *open_driver(void);
const struct capio_slice *slice(const struct capio *card, const char *name);

/* The 16 bytes of a slot, as data. */
void copy_bits(struct morello_cap *dst, const struct morello_cap *src);
/* A way of sealing that needs no authority. */
void seal_as_sentry(struct morello_cap *dst, const struct morello_cap *src);
void store_capability(const struct morello_cap *through,
		      const struct morello_cap *what);
/* The nearest that this ABI's pointers come to a capability. */
void *as_pointer(const struct morello_cap *cap);

/* Runs @body in a child, and returns its wait status. */
int in_child(void (*body)(void *), void *argument);
/* Stops until the host has looked, and resumes us. */
void wait_for_host(void);

/* 0 if the call succeeded, else its errno. */
#define ERROR_OF(call)	       ((call) < 0 ? errno : 0)
#define ERROR_OF_POINTER(call) ((call) ? 0 : errno)

extern sigjmp_buf fault_return;
void catch_one_fault(void);

/* The si_code of the SIGSEGV that @access raises, or 0. */
#define FAULT_OF(access)                        \
	({                                      \
		volatile int code_ = 0;         \
		catch_one_fault();              \
		if (sigsetjmp(fault_return, 1)) \
			code_ = fault_code;     \
		else                            \
			(void)(access);         \
		signal(SIGSEGV, SIG_DFL);       \
		code_;                          \
	})
extern volatile sig_atomic_t fault_code;

#endif
