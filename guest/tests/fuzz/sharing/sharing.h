/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Some processes take turns to make random requests for grants and movable
 * buffers. They share a model of who has what, which foretells whether each
 * request is accepted and each access completes. A surprise ends the run.
 */
#ifndef FUZZ_SHARING_H
#define FUZZ_SHARING_H

#include <capio/capio.h>

#include "../rng.h"
#include "../tally.h"

#define WORKERS 3
#define NOBODY	0

/* Whose turn it is, from 1. */
extern unsigned int worker;

/* turns.c */
int fuzz_sharing(uint64_t steps);
/* Zeroed memory that all workers have. */
void *shared_memory(size_t size);

/* checks.c: each of these now and then spoils the request being made. */
bool spoil(void);
uint64_t input(const void *sound);
uint64_t output(void *sound);
uint32_t reserved(void);
/* It must be accepted if, and only if, it is @allowed and was not spoilt. */
bool ask(const char *kind, unsigned int command, void *request, bool allowed);
/*
 * Loads or stores a byte. That must complete if, and only if, there is a
 * @shadow, and a store must be @writable too. The shadow follows the byte.
 */
void touch(const char *kind, const struct morello_cap *cap, uint64_t offset,
	   uint8_t *shadow, bool writable);
void insist(bool holds, const char *what);

/* One way of sharing. */
struct way {
	void (*init)(void);   /* before the first worker */
	void (*enter)(void);  /* in a new worker */
	void (*resume)(void); /* at the start of its turn, if need be */
	void (*step)(void);
	void (*bury)(void); /* once it has ended */
};

extern const struct way grants_way, buffers_way;

#endif
