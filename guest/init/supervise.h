/* SPDX-License-Identifier: BSD-2-Clause */
/* The supervisor, which init forks for each program. */
#ifndef CAPIO_INIT_SUPERVISE_H
#define CAPIO_INIT_SUPERVISE_H

#include <sys/types.h>

enum {
	SUPERVISE_TRACED = 1 << 0,
	SUPERVISE_HOLD = 1 << 1, /* keep it at its exit until we get SIGUSR1 */
	SUPERVISE_FOLLOW = 1 << 2, /* trace the processes that it forks too */
};

/* Runs a program as @uid, and sends records with this @id until it has gone. */
_Noreturn void supervise(long id, uid_t uid, unsigned int flags, char **argv);

#endif
