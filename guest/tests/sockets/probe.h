/* SPDX-License-Identifier: BSD-2-Clause */
/* The probe's calls. Each table hands a name that it lacks to the next. */
#ifndef PROBE_H
#define PROBE_H

#include <netinet/in.h>
#include <string.h>

#define EXIT_USAGE 2

#define CALL(word, expression)   \
	if (!strcmp(name, word)) \
	return (expression)

/* What was last received, and from whom. It is also what is sent. */
extern char data[1 << 16];
extern struct sockaddr_in peer;

long library_call(const char *name, long a, long b, long c, long d);
long process_call(const char *name, long a, long b);

#endif
