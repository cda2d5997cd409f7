/* SPDX-License-Identifier: BSD-2-Clause */
/* A parent and a child that take turns, and pass numbers. For one source file. */
#ifndef APPS_COMMON_PARTNER_H
#define APPS_COMMON_PARTNER_H

#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static int partner;

/* Like fork(), with a channel between the two. */
static inline pid_t split(void)
{
	int ends[2];
	pid_t child;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) ||
	    (child = fork()) < 0)
		err(EXIT_FAILURE, "cannot start a second process");
	partner = ends[!child];
	close(ends[!!child]);
	return child;
}

static inline void say(uint64_t number)
{
	if (write(partner, &number, sizeof(number)) != sizeof(number))
		err(EXIT_FAILURE, "cannot reach the other process");
}

/* Ends the process if the other one has gone. */
static inline uint64_t hear(void)
{
	uint64_t number;

	if (read(partner, &number, sizeof(number)) != sizeof(number))
		_exit(EXIT_FAILURE);
	return number;
}

#endif
